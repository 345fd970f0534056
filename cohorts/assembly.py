"""The few queries that depend on which columns the definitions have, built as syntax trees."""

from collections.abc import Mapping, Sequence

from sqlglot import exp

from cohortwise.cohorts.definition import Definition
from cohortwise.cohorts.dictionary import Entry
from cohortwise.cohorts.settings import Window

CRITERIA = "criteria"
KNOWN_MINUTE = "known_minute"


def windows(wanted: Sequence[Window]) -> exp.Select:
    rows = exp.values([(w.name, w.minutes) for w in wanted], "given", ["window_name", "minutes"])
    return exp.select("window_name", "CAST(minutes AS DOUBLE) AS minutes").from_(rows)


def members(criteria: Sequence[str]) -> exp.Select:
    return exp.select("stay_id").distinct().from_(CRITERIA).where(_all(criteria))


def batch_of(stays: str, batch: int, batches: int) -> exp.Select:
    """Neighbouring ids go together, so that a batch can pass over the files of other stays."""
    by_id = exp.Order(expressions=[exp.column("stay_id")])
    place = exp.Window(this=exp.func("ntile", exp.convert(batches)), order=by_id)
    return exp.select("stay_id").from_(stays).qualify(place.eq(batch + 1))


def attrition(criteria: Sequence[str]) -> exp.Query:
    """Every stay, then those that the cohort's query lists, then those left by each criterion."""
    counted = [exp.select().from_("stays")] + [
        exp.select().from_(CRITERIA).where(_all(criteria[:taken]))
        for taken in range(len(criteria) + 1)
    ]
    return union_all(
        [
            rows.select(exp.convert(position).as_("step"), "count(*) AS remaining")
            for position, rows in enumerate(counted)
        ]
    )


def cut_at(relation: str, columns: Sequence[str], minute: float) -> exp.Select:
    """A timed relation as it stood at a minute: later rows are gone, and spells end there."""
    limit = exp.convert(minute)
    return (
        exp.select(
            *(
                exp.func("least", exp.column(name), limit).as_(name)
                if name == "end_minute"
                else exp.column(name)
                for name in columns
            )
        )
        .from_(relation)
        .where(exp.column(KNOWN_MINUTE) <= limit)
    )


def known_members(cohorts: Mapping[Window, exp.Query], criteria: Sequence[str]) -> exp.Query:
    """Who qualifies in each window, given the cohort's query on what was known when it ended."""
    selects = []
    for window, cohort in cohorts.items():
        select = exp.select("stay_id", exp.convert(window.name).as_("window_name")).distinct()
        select = select.from_(cohort.subquery("as_known", copy=False), copy=False)
        select = select.where(_all(criteria), copy=False)
        if KNOWN_MINUTE in cohort.named_selects and window.minutes is not None:
            select = select.where(exp.column(KNOWN_MINUTE) <= window.minutes, copy=False)
        selects.append(select)
    return union_all(selects)


def feature_table(parts: Mapping[Definition, Sequence[Entry]]) -> exp.Select:
    first, *others = parts
    select = exp.select(exp.column("window_name", first.name)).from_(exp.table_(first.name))
    for part, entries in parts.items():
        select.select(*(exp.column(e.column, part.name) for e in entries), copy=False)
    for part in others:
        keys = [key for key in ("stay_id", "window_name") if key in part.columns]
        same = [exp.column(key, first.name).eq(exp.column(key, part.name)) for key in keys]
        select.join(exp.table_(part.name), on=exp.and_(*same), join_type="left", copy=False)
    return select


def repeated_stay(relation: str, columns: Sequence[str]) -> exp.Select:
    """Has a row if a relation gives some stay, in some window, more than once."""
    keys = [key for key in ("stay_id", "window_name") if key in columns]
    select = exp.select(exp.convert(relation).as_("relation")).distinct()
    return select.from_(exp.table_(relation)).group_by(*keys).having("count(*) > 1")


def unknown_stay() -> exp.Select:
    """Has a row if the cohort gives an id that is no stay's."""
    select = exp.select(exp.convert("stays").as_("relation")).distinct().from_(CRITERIA)
    joined = select.join("stays", using=["stay_id"], join_type="left")
    return joined.where("stays.stay_id IS NULL")


def union_all(queries: Sequence[exp.Query]) -> exp.Query:
    return queries[0] if len(queries) == 1 else exp.union(*queries, distinct=False, copy=False)


def _all(criteria: Sequence[str]) -> exp.Expr:
    return exp.and_(*map(exp.column, criteria)) if criteria else exp.true()
