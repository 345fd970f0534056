"""The small-count rule: nothing shareable states a small count, or lets a reader work one out."""

import math
from collections.abc import Callable, Collection, Sequence
from enum import Enum
from typing import Any

from cohortwise.modeling.data.dataset import Cut
from cohortwise.modeling.privacy.limit import min_count
from cohortwise.modeling.privacy.patients import (
    count,
    fewest_to_describe,
    is_small,
    rest_of,
    splits_small,
)
from cohortwise.modeling.privacy.rounding import rounded_share, share_step, size_step
from cohortwise.reporting.wording import Masked, decimals_for, fixed, percent


class _Private(Enum):
    PRIVATE = "private"

    def __bool__(self) -> bool:
        raise TypeError("This result is private. If it may be shared, list it in declared.py.")


PRIVATE: Any = _Private.PRIVATE
HIDDEN: Any = Masked()  # it stands for counts as well as for other figures


def masked(number: int, hide: bool = False) -> Any:
    """The count, or what stands for it if it is small or must be hidden."""
    return Masked(text=count(number)) if is_small(number) else HIDDEN if hide else number


def masked_part(part: int, whole: int) -> Any:
    return masked(part, splits_small(part, whole))


def masked_parts(
    parts: Sequence[tuple[int, int]], telling: Collection[int] = ()
) -> list[tuple[Any, Any]]:
    """Rows and events, for the parts of a known total. The `telling` parts show no events."""
    sizes = hidden_cells([[n] for n, _ in parts], fewest_to_describe())
    cells = [[events, rest_of(events, n)] for n, events in parts]
    outcomes = hidden_cells(cells, min_count(), [(row, 0) for row in telling])
    return [
        (masked(n, (row, 0) in sizes), masked(events, (row, 0) in outcomes))
        for row, (n, events) in enumerate(parts)
    ]


def narrows_small(counts: Sequence[int], least: int) -> bool:
    """Whether their sum bounds a small count, if the others are known to reach `least`."""
    spare = sum(each if is_small(each) else max(each - least, 0) for each in counts)
    return bool(least) and any(map(is_small, counts)) and spare < min_count() - 1


def hidden_cells(
    cells: Sequence[Sequence[int]], least: int = 0, also: Collection[tuple[int, int]] = ()
) -> set[tuple[int, int]]:
    """Which (row, column) cells to hide in a table whose row and column totals are known.

    Small cells are hidden, and then the least of their neighbours, until subtraction within a row
    or column gives back neither one cell nor a small sum. Readers may know that a cell which is
    not small reaches `least`.
    """
    rows = [[(r, c) for c in range(len(row))] for r, row in enumerate(cells)]
    lines = [line for line in (*rows, *map(list, zip(*rows, strict=True))) if len(line) > 1]
    hidden = {(r, c) for row in rows for r, c in row if is_small(cells[r][c])}.union(also)

    def is_exposed(line: list[tuple[int, int]]) -> bool:
        unknown = [cells[r][c] for r, c in hidden.intersection(line)]
        tells = len(unknown) == 1 or is_small(sum(unknown)) or narrows_small(unknown, least)
        return len(unknown) < len(line) and tells

    while exposed := next(filter(is_exposed, lines), None):
        shown = [cell for cell in exposed if cell not in hidden]
        # A zero is no cover: readers can often tell that it must be one. Going by the row's total
        # makes two tables of the same counts hide the same row, whichever way their columns run.
        hidden.add(min(shown, key=lambda at: (not cells[at[0]][at[1]], sum(cells[at[0]]))))
    return hidden


def also_withheld(pairs: Sequence[Sequence[int]], withheld: Collection[int]) -> set[int]:
    """Which rows must give no rate, if these give none and the columns' totals are known.

    Subtraction gives the sums of the withheld rows, so the least others join until none is small.
    """
    rows = sorted(range(len(pairs)), key=lambda row: (row not in withheld, sum(pairs[row])))
    taken = len(withheld)
    while taken < len(rows) and any(
        is_small(sum(pairs[row][column] for row in rows[:taken])) for column in (0, 1)
    ):
        taken += 1
    return set(rows[:taken])


def bounded_share(part: int, whole: int, as_percent: bool = True) -> Masked:
    """What stands for a share whose part or rest is small: a bound, where that tells nothing."""
    if whole < fewest_to_describe() or min(part, whole - part) >= min_count():
        return Masked()
    steps, text = (1000, percent) if as_percent else (100, fixed)
    bound = math.ceil(steps * min_count() / whole) / steps
    return Masked(text=f"<{text(bound)}" if is_small(part) else f">{text(1 - bound)}")


def rough_share(share: float, whole: int) -> Masked:
    """A share too rough to be subtracted from another table's count of much the same rows."""
    if not 0 < share < 1:
        return Masked(share, percent(share, 0))
    if whole < fewest_to_describe():
        return Masked()
    step = share_step(share, whole)
    decimals, step = min(decimals_for(100 * step, 1), 1), max(step, 0.001)
    if min(share, 1 - share) < step:
        text = f"<{percent(step, decimals)}" if share < step else f">{percent(1 - step, decimals)}"
        return Masked(round(share), text)
    return Masked(rounded := rounded_share(share, whole), percent(rounded, decimals))


def rounded_size(number: int) -> int:
    """For analyses of nearly the same patients, whose exact sizes would differ by small counts."""
    step = size_step()
    return max(step, step * round(number / step)) if number else 0


def merged_cuts(flow: Sequence[Cut], stage: Callable[[str], str] = lambda _: "") -> list[Cut]:
    """A flow chart in which a criterion that removes a few patients is joined to a neighbour.

    That is one of its own `stage`, if it can be. The first entry is the starting population, and
    the only one if few are removed in all.
    """
    start, *cuts = flow

    def cost(at: int) -> tuple[bool, bool, int]:
        """Of joining this cut and the next."""
        first, second = cuts[at : at + 2]
        apart = stage(first.criteria[-1]) != stage(second.criteria[0])
        return apart, not (first.removed and second.removed), first.removed + second.removed

    while small := [at for at, cut in enumerate(cuts) if is_small(cut.removed)]:
        if len(cuts) == 1:
            return [Cut([*start.criteria, *cuts[0].criteria], 0, cuts[0].remaining)]
        at = min((at for at in (small[0] - 1, small[0]) if 0 <= at < len(cuts) - 1), key=cost)
        first, second = cuts[at : at + 2]
        criteria = [*first.criteria, *second.criteria]
        cuts[at : at + 2] = [Cut(criteria, first.removed + second.removed, second.remaining)]
    return [start, *cuts]
