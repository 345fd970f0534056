"""Queries for the rows of a source that break the contract, and what to say of them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from sqlglot import exp

from cohortwise.cohorts.compile.assembly import union_all
from cohortwise.cohorts.compile.binding import Binder
from cohortwise.cohorts.compile.catalog import Catalog
from cohortwise.cohorts.compile.constructs import require_portable
from cohortwise.cohorts.compile.contract import Column, contract
from cohortwise.cohorts.compile.definition import outside_tables
from cohortwise.cohorts.compile.parameters import resolve
from cohortwise.cohorts.compile.plan import Plan
from cohortwise.cohorts.compile.steps import Planner, Step
from cohortwise.cohorts.compile.vocabulary import names_of
from cohortwise.common.errors import CohortwiseError, did_you_mean
from cohortwise.common.feature_metadata import FeatureMetadata
from cohortwise.common.windows import parse_window

BREACHES = "contract_breaches"
STAYS = "unit_stays"

_MOST_SHOWN = 5


def bad_keys() -> exp.Select:
    """A row for each kind of bad stay_id. Every join would multiply a repeated one."""
    fault = "CASE WHEN stay_id IS NULL THEN 'empty' ELSE 'repeated' END AS fault"
    by_stay = exp.select(fault).distinct().from_(STAYS).group_by("stay_id")
    return by_stay.having("stay_id IS NULL OR count(*) > 1")


def refuse_bad_keys(catalog: Catalog, rows: Sequence[Sequence[Any]]) -> None:
    """`rows` are those of `bad_keys`."""
    if not rows:
        return
    stays, fault = catalog.definitions[STAYS], " or ".join(sorted(row[0] for row in rows))
    if stays.bundled:
        raise CohortwiseError(
            f"The id of some stays is {fault}. A table of stays, admissions or patients was "
            "probably loaded twice, or damaged: load it again, and run `cohortwise check` on it."
        )
    raise stays.mistake(
        f"stay_id is {fault} in some rows, but each stay needs one row, with an id of its own. "
        "Look for a join that gives several rows, or for such rows in the raw table.",
        stays.mention("stay_id"),
    )


def with_breaches(plan: Plan) -> Plan:
    """With the output `BREACHES`, if a user wrote any relation whose values can be checked."""
    checks = [
        exp.select(
            exp.cast(exp.convert(step.definition.name), "TEXT").as_("relation"),
            exp.cast(exp.convert(name), "TEXT").as_("name"),
            exp.cast(exp.column(name, quoted=True), "TEXT").as_("value"),
        )
        .distinct()
        .from_(step.name)
        .where(breach)
        for step in plan.steps.values()
        if step.definition and step.definition.name in _own_relations(plan.catalog)
        for name, column in contract()[step.definition.name].columns.items()
        if (breach := _breach(plan.catalog, name, column))
    ]
    if not checks:
        return plan
    query = union_all(checks)
    reads = tuple(dict.fromkeys(table.name for table in outside_tables(query)))
    steps = plan.steps | {BREACHES: Step(BREACHES, query, reads, None)}
    return replace(plan, steps=steps, outputs=(*plan.outputs, BREACHES))


def plan_of_breaches(catalog: Catalog) -> Plan:
    """Only the source's own relations, as the catalog's cohort would read them in its first day."""
    for definition in catalog.own():
        require_portable(definition, catalog.functions)
    planner = Planner(catalog, Binder(catalog, resolve(catalog, {}, False).values))
    planner.add_cohort([], windows := [parse_window(24)])
    for name in _own_relations(catalog):
        planner.add(name)
    plan = Plan(catalog, windows, FeatureMetadata(), planner.steps, (), (), {}, {}, [])
    return with_breaches(plan).only(BREACHES)


def described(catalog: Catalog, rows: Sequence[tuple[str, str, str | None]]) -> Iterator[str]:
    """One message for each column. `rows` are those of `BREACHES`."""
    for (relation, name), found in groupby(sorted(set(rows), key=str), lambda row: row[:2]):
        column, values = contract()[relation].columns[name], [row[2] for row in found]
        shown = ", ".join("NULL" if each is None else repr(each) for each in values[:_MOST_SHOWN])
        shown += f" and {len(values) - _MOST_SHOWN:,} more" * (len(values) > _MOST_SHOWN)
        if column.between:
            shown = shown.replace("'", "")
            remedy = "Give a number from {} to {}, or NULL.".format(*column.between)
        elif column.filled:
            remedy = "Give every row a value."
        elif column.values:
            remedy = f"Give one of: {', '.join(column.values)}."
        else:
            remedy = "Correct it, leave those rows out, or add the name to a list in codes/."
        remedy += did_you_mean(values[0] or "", _choices(catalog, column))
        definition = catalog.definitions[relation]
        yield str(definition.mistake(f"{name} holds {shown}. {remedy}", definition.mention(name)))


def _own_relations(catalog: Catalog) -> list[str]:
    supplied = (name for name, relation in contract().items() if relation.supplied)
    return [name for name in supplied if not catalog.definitions[name].bundled]


def _choices(catalog: Catalog, column: Column) -> list[str]:
    terms = (name for kind in column.terms for name in names_of(catalog.code_lists, kind))
    return [*column.values, *terms]


def _breach(catalog: Catalog, name: str, column: Column) -> exp.Expr | None:
    value = exp.column(name, quoted=True)
    if column.filled:
        return value.is_(exp.null())
    if column.between:
        low, high = column.between
        return value.between(low, high).not_()
    choices = _choices(catalog, column)
    return value.isin(*choices).not_() if choices else None
