"""Tables that describe patients."""

from collections.abc import Collection, Sequence

from cohortwise.modeling.statistics.table_one import Summary, TableOne, TableOneRow
from cohortwise.reporting.document import Table
from cohortwise.reporting.names import Names, uncapitalised
from cohortwise.reporting.wording import (
    NOT_AVAILABLE,
    capitalised,
    count,
    count_of,
    decimals_for,
    fixed,
    is_masked,
    listed,
    masking_note,
    p_value,
    pooling_note,
)

_ALWAYS_SHOWN = ("age", "age_months", "female", "male", "sex", "gender", "race")


def by_outcome(
    name: str, table: TableOne, whose: str, names: Names, only: Collection[str] | None = None
) -> Table:
    without, had = map(count, table.sizes)
    header = ["Characteristic", f"All (n = {count(table.total)})"]
    header += [f"No event (n = {without})", f"Event (n = {had})", "Missing", "SMD", "p"]
    rows = [
        line
        for row in _chosen(table, only)
        for line in _lines(row, [row.overall, *row.groups], [count(row.overall.missing)], names)
    ]
    caption = f"Patients in {whose}, by outcome ({uncapitalised(names.outcome)})."
    return Table(name, caption, header, rows, _note(table, only))


def by_database(
    name: str, table: TableOne, names: Names, only: Collection[str] | None = None
) -> Table:
    sets = [names.set(group) for group in table.groups]
    header = [f"{title} (n = {count(n)})" for title, n in zip(sets, table.sizes, strict=True)]
    header += ["SMD"] if len(sets) == 2 else [f"SMD, {title}" for title in sets[1:]]
    rows = [line for row in _chosen(table, only) for line in _lines(row, row.groups, [], names)]
    caption = f"Patients in {listed(map(names.within, table.groups))}, compared."
    return Table(name, caption, ["Characteristic", *header, "p"], rows, _note(table, only))


def _chosen(table: TableOne, only: Collection[str] | None) -> list[TableOneRow]:
    first = [row for name in _ALWAYS_SHOWN for row in table.rows if row.column.casefold() == name]
    rest = [row for row in table.rows if row.column.casefold() not in _ALWAYS_SHOWN]
    return first + [row for row in rest if only is None or row.column in only]


def _note(table: TableOne, only: Collection[str] | None) -> str:
    rows = _chosen(table, only)
    tests = sorted({row.test.name for row in rows if row.test})
    means = ", mean ± SD" * any(row.kind == "normal" for row in rows)
    return (
        f"Values are median (quartiles){means} or n (%), among those with a value and before "
        "imputation. SMD, standardised mean difference. "
        + f"Tests: {listed(tests)}. "
        * bool(tests)
        + "Some patients have several rows. Every row is described, and the tests take one of each "
        "patient, drawn at random. "
        * table.repeats
        + "These are the leading predictors; the appendix has every candidate. "
        * (len(rows) < len(table.rows))
        + f"{pooling_note()} " * any(row.column in table.pooled for row in rows)
        + masking_note()
    )


def _lines(
    row: TableOneRow, groups: Sequence[Summary], more: list[str], names: Names
) -> list[list[str]]:
    """One line, or for a categorical column a line for its test and then one for each level."""
    closing = [*more, *map(fixed, row.smd), p_value(row.test.p if row.test else None)]
    if row.kind == "categorical":
        return [[names.label(row.column), *[""] * len(groups), *closing]] + [
            [f"  {capitalised(level)}", *(_share(g, at) for g in groups), *[""] * len(closing)]
            for at, level in enumerate(row.levels)
        ]
    cells = (_share(g, 1) if row.kind == "binary" else _centre_and_spread(row, g) for g in groups)
    return [[names.with_unit(row.column), *cells, *closing]]


def _share(group: Summary, level: int) -> str:
    number = group.counts[level]
    return count_of(number, group.n, int(group.n >= 100)) if group.n or number else NOT_AVAILABLE


def _centre_and_spread(row: TableOneRow, group: Summary) -> str:
    if not group.n or is_masked(group.mean):
        return fixed(group.mean)
    quartiles = row.overall.quartiles
    decimals = min(decimals_for(max(map(abs, quartiles)) or row.overall.mean), 3)
    if row.kind == "normal":
        return f"{fixed(group.mean, decimals)} ± {fixed(group.sd, decimals)}"
    while decimals and all(
        abs(round(value, decimals - 1) - value) < 1e-6
        for each in (row.overall, *row.groups)
        for value in each.quartiles
        if each.n > 0
    ):
        decimals -= 1
    low, median, high = (fixed(value, decimals) for value in group.quartiles)
    return f"{median} ({low} to {high})"
