"""Tables that describe patients."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from cohortwise.modeling.data.characteristics import DEMOGRAPHICS, Characteristics
from cohortwise.modeling.data.value_names import binary_names, name_of
from cohortwise.modeling.statistics.table_one import Summary, TableOne, TableOneRow
from cohortwise.reporting.document import Table
from cohortwise.reporting.levels import in_order
from cohortwise.reporting.names import Names
from cohortwise.reporting.wording import (
    NOT_AVAILABLE,
    RARE,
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

Rows = Mapping[str, Sequence[str]]
"""The columns under each heading. An empty heading is not printed."""

_MOST_ADDED = 12  # predictors, beside the characteristics that were asked for
_MOST_ROWS = 20
_SHORT = {
    "COPD": "chronic obstructive pulmonary disease",
    "OASIS": "Oxford Acute Severity of Illness Score",
    "SAPS": "Simplified Acute Physiology Score",
    "SOFA": "Sequential Organ Failure Assessment",
}


def table_one_rows(
    characteristics: Characteristics, ranked: Sequence[str], candidates: Sequence[str] = ()
) -> Rows:
    """The characteristics, and as many of the `ranked` predictors and `candidates` as fit."""
    sections, shown = dict(characteristics.sections), characteristics.names
    if any(sections) or any(name.casefold() not in DEMOGRAPHICS for name in shown):
        others = [name for name in ranked if name not in shown]
        return sections | {"Other predictors in the model": others * (len(others) <= _MOST_ADDED)}
    others = list(candidates if 0 < len(candidates) <= _MOST_ROWS else ranked[:_MOST_ROWS])
    return {"": list(dict.fromkeys([*shown, *others]))}


def by_outcome(
    name: str, table: TableOne, whose: str, names: Names, rows: Rows | None = None
) -> Table:
    what = "Characteristics of the patients" if rows else "All variables"
    caption = f"{what} in {whose}, by outcome ({names.outcome_in_sentence})."
    return by_group(name, caption, table, names.groups, names, rows)


def by_group(
    name: str,
    caption: str,
    table: TableOne,
    groups: Sequence[str],
    names: Names,
    rows: Rows | None = None,
) -> Table:
    """Parts of one set, under the headings `groups`. Without `rows`, every column is described."""
    sizes = [table.total, *table.sizes]
    header = [f"{head} (n = {count(n)})" for head, n in zip(["All", *groups], sizes, strict=True)]
    compares_two = all(len(row.smd) == 1 for row in table.rows)
    header += ["Missing", *["SMD"] * compares_two, "p"]
    if not compares_two:  # a difference for each would not fit the page
        table = replace(table, rows=[replace(row, smd=[]) for row in table.rows])

    def lines(row: TableOneRow) -> list[list[str]]:
        return _lines(row, [row.overall, *row.groups], [count(row.overall.missing)], names)

    return _table(name, caption, header, table, rows, lines, names)


def by_database(name: str, table: TableOne, names: Names, rows: Rows | None = None) -> Table:
    sets = [names.set(group) for group in table.groups]
    header = [f"{title} (n = {count(n)})" for title, n in zip(sets, table.sizes, strict=True)]
    what = "Characteristics of the patients" if rows else "All variables"
    caption = f"{what} in {listed(map(names.within, table.groups))}, compared."
    header += [*_differences(sets), "p"]
    return _table(
        name, caption, header, table, rows, lambda r: _lines(r, r.groups, [], names), names
    )


def patients_in_words(table: TableOne, names: Names) -> str:
    """Age and sex, as far as the table has them. One sentence, without its full stop."""
    found = {row.column.casefold(): row for row in table.rows}
    parts = []
    age = found.get("age") or found.get("age_months")
    if age and not age.levels and age.overall.n and not is_masked(age.overall.mean):
        centre = "mean" if age.kind == "normal" else "median"
        value = _centre_and_spread(age, age.overall)
        first, _, quartiles = value.partition(" (")
        unit = f" {names.unit(age.column)}".rstrip()
        spread = f" (interquartile range {quartiles}" if quartiles else ""
        parts.append(f"the {centre} age was {first}{unit}{spread}")
    for row in filter(None, map(found.get, ("female", "male", "sex", "gender"))):
        levels = [name_of(each, names.value_names(row.column)).casefold() for each in row.levels]
        if "female" in levels and not is_masked(row.overall.counts[levels.index("female")]):
            whose = (
                "were female"
                if names.noun == "patients"
                else f"of the {names.noun} were of female patients"
            )
            parts.append(f"{_share(row.overall, levels.index('female'))} {whose}")
            break
    return capitalised(", and ".join(parts)) or "Their characteristics are tabulated"


def _differences(groups: Sequence[str]) -> list[str]:
    return ["SMD"] if len(groups) == 2 else [f"SMD, {title}" for title in groups[1:]]


def _table(
    name: str,
    caption: str,
    header: Sequence[str],
    table: TableOne,
    rows: Rows | None,
    lines: Callable[[TableOneRow], list[list[str]]],
    names: Names,
) -> Table:
    by_column = {row.column: row for row in table.rows}
    shown, cells = list[TableOneRow](), list[list[str]]()
    for heading, columns in (rows or {"": list(by_column)}).items():
        if found := [by_column[column] for column in columns if column in by_column]:
            cells += [[heading]] * bool(heading) + [line for row in found for line in lines(row)]
            shown += found
    note = _note(table, shown, names)
    return Table(name, caption, ["Characteristic", *header], cells, note, in_full=bool(rows))


def _note(table: TableOne, rows: Sequence[TableOneRow], names: Names) -> str:
    tests = sorted({row.test.name for row in rows if row.test})
    means = ", mean ± SD" * any(row.kind == "normal" for row in rows)
    labels = " ".join(names.label(row.column) for row in rows)
    short = [f"{each}, {_SHORT[each]}; " for each in _SHORT if re.search(rf"\b{each}\b", labels)]
    short += ["SMD, standardised mean difference; "] * any(row.smd for row in rows)
    return (
        f"Values are median (interquartile range){means} or n (%), among those with a value and "
        f"before imputation. "
        + f"{''.join(short)[:-2]}. " * bool(short)
        + f"Measurements and treatments are from {names.window}. " * bool(names.window)
        + f"Tests: {listed(tests)}. " * bool(tests)
        + f"Counts are of {names.noun}, and some patients have several. The tests take one of "
        "each patient, drawn at random. "
        * table.repeats
        + f"{pooling_note()} " * any(row.column in table.pooled for row in rows)
        + masking_note()
    )


def _lines(
    row: TableOneRow, groups: Sequence[Summary], more: list[str], names: Names
) -> list[list[str]]:
    """One line, or for a categorical column a line for its test and then one for each level."""
    closing = [*more, *map(fixed, row.smd), p_value(row.test.p if row.test else None)]
    named = names.value_names(row.column)
    if row.kind == "categorical":
        levels = [name_of(level, named) for level in row.levels]
        order = [*(each for _, each in named), *(levels[at] for at in in_order(levels))]
        order.sort(key=lambda level: level == RARE)
        return [[names.label(row.column), *[""] * len(groups), *closing]] + [
            [f"  {capitalised(level)}", *(_share(g, at) for g in groups), *[""] * len(closing)]
            for at, level in sorted(enumerate(levels), key=lambda pair: order.index(pair[1]))
        ]
    if row.kind != "binary":
        cells = (_centre_and_spread(row, group) for group in groups)
        return [[names.with_unit(row.column), *cells, *closing]]
    counted = name_of(1, binary_names(row.column, named))
    label = names.label(row.column) + f": {counted}" * (counted != "Yes")
    return [[label, *(_share(group, 1) for group in groups), *closing]]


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
