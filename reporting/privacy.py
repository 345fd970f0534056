"""The small-count rule: nothing shareable states, or lets a reader work out, a count of 1 to 4."""

from collections.abc import Sequence

from cohortwise.modeling.leaves import LEAST_LEAF
from cohortwise.reporting.wording import percent

SMALL = LEAST_LEAF
FEW = f"<{SMALL}"
HIDDEN = "hidden"
RULE = (
    f"Counts of 1 to {SMALL - 1} are shown as {FEW}, and a figure that would give one away is "
    f"{HIDDEN}."
)


def is_small(number: float) -> bool:
    return 0 < number < SMALL


def splits_small(part: float, whole: float) -> bool:
    """Whether the part, or what it leaves of the whole, is a small count."""
    return is_small(part) or is_small(whole - part)


def count(number: int) -> str:
    return FEW if is_small(number) else f"{number:,}"


def count_of(part: int, whole: int) -> str:
    """A count with its percentage, where the whole is stated nearby."""
    if is_small(part):
        return FEW
    if splits_small(part, whole):
        return HIDDEN
    return f"{part:,} ({percent(part / whole)})" if whole else "0"


def hidden_cells(cells: Sequence[Sequence[int]]) -> set[tuple[int, int]]:
    """Which (row, column) cells to hide in a table whose row and column totals are known.

    Small cells are hidden, and then the least of their neighbours, until no row or column has just
    one hidden cell, which subtraction would give back.
    """
    rows = [[(r, c) for c in range(len(row))] for r, row in enumerate(cells)]
    lines = [line for line in (*rows, *map(list, zip(*rows, strict=True))) if len(line) > 1]
    hidden = {(r, c) for row in rows for r, c in row if is_small(cells[r][c])}
    while exposed := [line for line in lines if len(hidden.intersection(line)) == 1]:
        shown = [cell for cell in exposed[0] if cell not in hidden]
        # A zero is no cover: readers can often tell that it must be one.
        hidden.add(min(shown, key=lambda cell: cells[cell[0]][cell[1]] or float("inf")))
    return hidden


def masked(number: int) -> str:
    """What stands in a hidden cell."""
    return FEW if is_small(number) else HIDDEN
