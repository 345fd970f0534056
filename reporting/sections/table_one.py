"""Tables that describe patients, with small cells and their complements hidden."""

from collections.abc import Collection, Sequence

from cohortwise.modeling.statistics.table_one import Summary, TableOne, TableOneRow
from cohortwise.reporting.disclosure.counts import (
    FEW,
    HIDDEN,
    POOLED,
    RULE,
    count,
    hidden_cells,
    is_small,
    masked,
)
from cohortwise.reporting.document import Table
from cohortwise.reporting.names import Names, uncapitalised
from cohortwise.reporting.wording import (
    NOT_AVAILABLE,
    capitalised,
    decimals_for,
    fixed,
    listed,
    p_value,
    percent,
)

_ALWAYS_SHOWN = ("age", "age_months", "female", "male", "sex", "gender", "race")
_RARE = "Rarer categories"


def by_outcome(
    name: str, table: TableOne, whose: str, names: Names, only: Collection[str] | None = None
) -> Table:
    sizes = hidden_cells([table.sizes])
    without, had = (masked(n) if sizes else count(n) for n in table.sizes)
    header = ["Characteristic", f"All (n = {count(sum(table.sizes))})"]
    header += [f"No event (n = {without})", f"Event (n = {had})", "Missing", "SMD", "p"]
    rows = []
    for row in _chosen(table, only):
        labels = _labels(row, names)
        overall, groups = _cells(row, [row.overall]), _cells(row, row.groups)
        if sizes:
            groups = [[HIDDEN, HIDDEN] for _ in groups]
        lines = [[*left, *right, "", "", ""] for left, right in zip(overall, groups, strict=True)]
        hides_all = is_small(row.overall.n)
        closing = [HIDDEN if hides_all else count(row.overall.missing), *_contrast(row, groups)]
        rows += _laid_out(labels, lines, closing)
    caption = f"Patients in {whose}, by outcome ({uncapitalised(names.outcome)})."
    return Table(name, caption, header, rows, _note(table, only))


def by_database(
    name: str, table: TableOne, names: Names, only: Collection[str] | None = None
) -> Table:
    sets = [names.set(group) for group in table.groups]
    header = [f"{title} (n = {count(n)})" for title, n in zip(sets, table.sizes, strict=True)]
    differences = ["SMD"] if len(sets) == 2 else [f"SMD, {title}" for title in sets[1:]]
    rows = []
    for row in _chosen(table, only):
        columns = [_cells(row, [group]) for group in row.groups]
        cells = [[cell for (cell,) in line] for line in zip(*columns, strict=True)]
        lines = [[*line, *[""] * len(sets)] for line in cells]
        rows += _laid_out(_labels(row, names), lines, _contrast(row, cells))
    caption = f"Patients in {listed(map(names.within, table.groups))}, compared."
    return Table(
        name, caption, ["Characteristic", *header, *differences, "p"], rows, _note(table, only)
    )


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
        + f"{POOLED} " * any(_is_pooled(row, table) for row in rows)
        + RULE
    )


def _is_pooled(row: TableOneRow, table: TableOne) -> bool:
    return bool(row.overall.pooled) or row.overall.n + row.overall.missing > sum(table.sizes)


def _laid_out(labels: list[str], lines: list[list[str]], closing: list[str]) -> list[list[str]]:
    """A categorical column has a line of its own, above its levels, for its test."""
    if len(labels) > len(lines):
        lines = [[""] * len(lines[0]), *lines]
    lines[0][-len(closing) :] = closing
    return [[label, *line] for label, line in zip(labels, lines, strict=True)]


def _level_groups(row: TableOneRow) -> list[list[int]]:
    """The positions of each level that is shown. Even the name of a rare one may identify."""
    if row.kind == "binary":
        return [[0], [1]]
    rare = [at for at, total in enumerate(row.overall.counts) if is_small(total)]
    common = [[at] for at, total in enumerate(row.overall.counts) if total and at not in rare]
    return [*common, rare] if rare else common or [[]]


def _labels(row: TableOneRow, names: Names) -> list[str]:
    if row.kind != "categorical":
        return [names.with_unit(row.column)]
    levels = [
        row.levels[group[0]] if group and not is_small(row.overall.counts[group[0]]) else _RARE
        for group in _level_groups(row)
    ]
    return [names.label(row.column), *(f"  {capitalised(level)}" for level in levels)]


def _cells(row: TableOneRow, groups: Sequence[Summary]) -> list[list[str]]:
    """A line for the column or for each level, with a cell for each of groups that add up."""
    if row.kind in ("normal", "skewed"):
        if any(is_small(group.n) for group in groups):
            return [[HIDDEN] * len(groups)]
        return [[_centre_and_spread(row, group) for group in groups]]
    levels = _level_groups(row)
    counts = [[sum(group.counts[at] for at in level) for group in groups] for level in levels]
    # Those with no value are a level too, which the others' counts and percentages give away.
    gaps = [group.missing for group in groups]
    table = counts if is_small(sum(gaps)) or not any(gaps) else [*counts, gaps]
    hidden = hidden_cells(table)
    for line, _ in hidden_cells([[sum(each)] for each in counts]):
        hidden |= {(line, column) for column in range(len(groups))}

    def cell(line: int, column: int) -> str:
        number, group = counts[line][column], groups[column]
        if (line, column) in hidden:
            # Beside their total, two cells of "<5" could each only be 4.
            return masked(number) if len(groups) == 1 else HIDDEN
        if len(groups) == 1 and not number and group.pooled.intersection(levels[line]):
            return FEW
        if not group.n:
            return NOT_AVAILABLE
        if (len(counts), column) in hidden:
            return count(number)
        return f"{number:,} ({percent(number / group.n, int(group.n >= 100))})"

    lines = [[cell(line, column) for column in range(len(groups))] for line in range(len(counts))]
    return lines[1:] if row.kind == "binary" else lines


def _centre_and_spread(row: TableOneRow, group: Summary) -> str:
    if not group.n:
        return NOT_AVAILABLE
    quartiles = row.overall.quartiles
    decimals = min(decimals_for(max(map(abs, quartiles)) or row.overall.mean), 3)
    if row.kind == "normal":
        return f"{fixed(group.mean, decimals)} ± {fixed(group.sd, decimals)}"
    while decimals and all(
        abs(round(value, decimals - 1) - value) < 1e-6
        for each in (row.overall, *row.groups)
        for value in each.quartiles
        if each.n
    ):
        decimals -= 1
    low, median, high = (fixed(value, decimals) for value in group.quartiles)
    return f"{median} ({low} to {high})"


def _contrast(row: TableOneRow, cells: Sequence[Sequence[str]]) -> list[str]:
    """A hidden count could be worked out from the difference or from the p-value."""
    is_hidden = any(cell in (HIDDEN, FEW) for line in cells for cell in line)
    if is_hidden or is_small(row.overall.differing):
        return [NOT_AVAILABLE] * (len(row.smd) + 1)
    return [*map(fixed, row.smd), p_value(row.test.p if row.test else None)]
