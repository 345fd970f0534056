"""A plan as one statement, which is all that a role with only SELECT can run."""

from collections import Counter
from collections.abc import Mapping, Sequence

from sqlglot import exp

from cohortwise.cohorts.compile.breaches import STAYS
from cohortwise.cohorts.compile.plan import Plan


def one_statement(
    plan: Plan, raw: Mapping[str, exp.Select], final: exp.Query, outputs: Sequence[str]
) -> exp.Query:
    steps = plan.leading_to(*outputs)
    readers = Counter(read for step in steps for read in step.reads)
    # Raw tables and code lists are left open to the planner, which can then scan in parallel.
    ctes = [_cte(name, select, materialized=False) for name, select in raw.items() if readers[name]]
    for step in steps:
        # As an output, the stays are being searched for repeats.
        keyed = step.name == STAYS and STAYS not in outputs
        query = _one_row_a_stay(step.query) if keyed else step.query
        ctes.append(_cte(step.name, query, materialized=bool(step.reads)))
    final.set("with_", exp.With(expressions=ctes))
    return final


def _one_row_a_stay(query: exp.Query) -> exp.Query:
    """Drops no row, but tells Postgres that a stay has one. Otherwise each join multiplies its
    estimates until they overflow, and it can no longer tell a nested loop from a hash join."""
    return exp.select("*").distinct("stay_id").from_(query.subquery("keyed"))


def _cte(name: str, query: exp.Query, *, materialized: bool) -> exp.CTE:
    alias = exp.TableAlias(this=exp.to_identifier(name))
    return exp.CTE(this=_with_plain_windows(query.copy()), alias=alias, materialized=materialized)


def _with_plain_windows(query: exp.Query) -> exp.Query:
    """Keeps sqlglot, as it rewrites QUALIFY for Postgres, from taking `table.name` in a window for
    the SELECT's own column of that name. A dotted name prints the same, and is left alone."""
    for window in [w for each in query.find_all(exp.Qualify) for w in each.find_all(exp.Window)]:
        for column in [each for each in window.find_all(exp.Column) if each.table]:
            column.replace(exp.Dot(this=column.args["table"], expression=column.this))
    return query
