"""Table 1 with its small cells hidden, and enough others that no row or column gives one back."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from cohortwise.modeling.privacy.limit import min_count
from cohortwise.modeling.privacy.patients import is_small
from cohortwise.modeling.statistics.table_one import Summary, TableOne, TableOneRow
from cohortwise.reporting.disclosure.counts import HIDDEN, hidden_cells, masked
from cohortwise.reporting.wording import RARE, Masked, is_masked


def protected_table(table: TableOne) -> TableOne:
    hides_sizes = not table.separate and bool(hidden_cells([table.sizes]))
    rows = [_row(_without_rare_names(row), table.separate, hides_sizes) for row in table.rows]
    return replace(table, sizes=[masked(n, hides_sizes) for n in table.sizes], rows=rows)


def _without_rare_names(row: TableOneRow) -> TableOneRow:
    if row.kind != "categorical":
        return row
    rare = [at for at, total in enumerate(row.overall.counts) if is_small(total)]
    common = [at for at, total in enumerate(row.overall.counts) if total and at not in rare]
    levels = [(row.levels[at], [at]) for at in common] + [(RARE, rare)] * bool(rare or not common)

    def joined(group: Summary) -> Summary:
        counts = tuple(sum(group.counts[at] for at in level) for _, level in levels)
        pooled = (n for n, (_, level) in enumerate(levels) if group.pooled.intersection(level))
        return replace(group, counts=counts, pooled=frozenset(pooled))

    names, groups = [name for name, _ in levels], list(map(joined, row.groups))
    return replace(row, levels=names, overall=joined(row.overall), groups=groups)


def _row(row: TableOneRow, separate: bool, hides_sizes: bool) -> TableOneRow:
    parts = [[group] for group in row.groups] if separate else [row.groups]
    groups = [_hidden(each) if hides_sizes else each for part in parts for each in _adding_up(part)]
    (overall,) = _adding_up([row.overall])
    missing = HIDDEN if is_small(row.overall.n) else masked(row.overall.missing)
    shown = replace(row, overall=replace(overall, missing=missing), groups=groups)
    # A hidden count could be worked out from the difference or from the p-value.
    is_hidden = any(is_masked(cell) for each in groups for cell in (each.mean, *each.counts))
    if is_hidden or is_small(row.overall.differing):
        return replace(shown, test=None, smd=[math.nan] * len(row.smd))
    return shown


def _hidden(group: Summary) -> Summary:
    return Summary(HIDDEN, HIDDEN, HIDDEN, counts=(HIDDEN,) * len(group.counts))


def _adding_up(groups: Sequence[Summary]) -> list[Summary]:
    """Groups whose total a reader knows."""
    if not groups[0].counts:
        too_few = any(is_small(group.n) for group in groups)
        return [_hidden(each) if too_few else replace(each, missing=HIDDEN) for each in groups]
    counts = list(zip(*(group.counts for group in groups), strict=True))
    # Those with no value are a level too, which the others' counts and percentages give away.
    gaps = tuple(group.missing for group in groups)
    hidden = hidden_cells(counts if is_small(sum(gaps)) or not any(gaps) else [*counts, gaps])
    for line, _ in hidden_cells([[sum(each)] for each in counts]):
        hidden |= {(line, column) for column in range(len(groups))}

    def cell(line: int, column: int) -> Any:
        number = counts[line][column]
        if (line, column) in hidden:
            # Beside their total, two cells of "<5" could each only be 4.
            return masked(number, hide=True) if len(groups) == 1 else Masked()
        is_pooled = len(groups) == 1 and not number and line in groups[column].pooled
        return Masked(text=f"<{min_count()}") if is_pooled else number

    return [
        Summary(
            n=HIDDEN if (len(counts), column) in hidden else group.n,
            missing=HIDDEN,
            counts=tuple(cell(line, column) for line in range(len(counts))),
        )
        for column, group in enumerate(groups)
    ]
