"""The few queries that depend on which columns the definitions have, built as syntax trees."""

from collections.abc import Mapping, Sequence

from sqlglot import exp

from cohortwise.cohorts.compile.definition import Definition
from cohortwise.cohorts.compile.dictionary import Entry
from cohortwise.common.windows import Window


def windows(wanted: Sequence[Window]) -> exp.Select:
    rows = exp.values([(w.name, w.minutes) for w in wanted], "given", ["window_name", "minutes"])
    return exp.select("window_name", "CAST(minutes AS DOUBLE) AS minutes").from_(rows)


def batch_of(stays: str, batch: int, batches: int) -> exp.Select:
    """Neighbouring ids go together, so that a batch can pass over the files of other stays."""
    by_id = exp.Order(expressions=[exp.column("stay_id")])
    place = exp.Window(this=exp.func("ntile", exp.convert(batches)), order=by_id)
    return exp.select("stay_id").from_(stays).qualify(place.eq(batch + 1))


def feature_table(definitions: Mapping[Definition, Sequence[Entry]]) -> exp.Select:
    first, *others = definitions
    select = exp.select(exp.column("window_name", first.name)).from_(exp.table_(first.name))
    for definition, entries in definitions.items():
        select.select(
            *(exp.column(e.column, definition.name, quoted=True) for e in entries), copy=False
        )
    for definition in others:
        keys = [key for key in ("stay_id", "window_name") if key in definition.columns]
        same = [exp.column(key, first.name).eq(exp.column(key, definition.name)) for key in keys]
        select.join(exp.table_(definition.name), on=exp.and_(*same), join_type="left", copy=False)
    return select


def repeated_stay(relation: str, columns: Sequence[str]) -> exp.Select:
    """Has a row if a relation gives some stay, in some window, more than once."""
    keys = [key for key in ("stay_id", "window_name") if key in columns]
    select = exp.select(exp.convert(relation).as_("relation")).distinct()
    return select.from_(exp.table_(relation)).group_by(*keys).having("count(*) > 1")


def union_all(queries: Sequence[exp.Query]) -> exp.Query:
    return queries[0] if len(queries) == 1 else exp.union(*queries, distinct=False, copy=False)
