"""A plan as one statement, which is all that a role with only SELECT can run."""

from collections import Counter
from collections.abc import Mapping, Sequence

from sqlglot import exp

from cohortwise.cohorts.compile.plan import Plan


def one_statement(
    plan: Plan, raw: Mapping[str, exp.Select], final: exp.Query, outputs: Sequence[str]
) -> exp.Query:
    steps = plan.leading_to(*outputs)
    readers = Counter(read for step in steps for read in step.reads)
    # Raw tables and code lists are left open to the planner, which can then scan in parallel.
    ctes = [_cte(name, select, materialized=False) for name, select in raw.items() if readers[name]]
    ctes += [_cte(step.name, step.query, materialized=bool(step.reads)) for step in steps]
    final.set("with_", exp.With(expressions=ctes))
    return final


def _cte(name: str, query: exp.Query, *, materialized: bool) -> exp.CTE:
    alias = exp.TableAlias(this=exp.to_identifier(name))
    return exp.CTE(this=query.copy(), alias=alias, materialized=materialized)
