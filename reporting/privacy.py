"""The small-count rule: nothing shareable states, or lets a reader work out, a count of 1 to 4."""

import math
import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from cohortwise.modeling.leaves import LEAST_LEAF
from cohortwise.reporting.wording import decimals_for, percent

SMALL = LEAST_LEAF
FEW = f"<{SMALL}"
HIDDEN = "hidden"
RULE = (
    f"Counts of 1 to {SMALL - 1} are shown as {FEW}, and a figure that would give one away is "
    f"{HIDDEN}."
)
_SMALL_IN_PROSE = re.compile(
    rf"(?<![\w.,])[1-{SMALL - 1}](?= (?:of (?:the |its )?[\d,]+ )?(?:\w+ )?"
    r"(?:row|patient|stay|event|value)s?\b)"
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

    Small cells are hidden, and then the least of their neighbours, until subtraction within a row
    or column gives back neither one cell nor a small sum.
    """
    rows = [[(r, c) for c in range(len(row))] for r, row in enumerate(cells)]
    lines = [line for line in (*rows, *map(list, zip(*rows, strict=True))) if len(line) > 1]
    hidden = {(r, c) for row in rows for r, c in row if is_small(cells[r][c])}

    def is_exposed(line: list[tuple[int, int]]) -> bool:
        unknown = [cells[r][c] for r, c in hidden.intersection(line)]
        return len(unknown) < len(line) and (len(unknown) == 1 or is_small(sum(unknown)))

    while exposed := next(filter(is_exposed, lines), None):
        shown = [cell for cell in exposed if cell not in hidden]
        # A zero is no cover: readers can often tell that it must be one.
        hidden.add(min(shown, key=lambda cell: cells[cell[0]][cell[1]] or float("inf")))
    return hidden


def masked(number: int) -> str:
    """What stands in a hidden cell."""
    return FEW if is_small(number) else HIDDEN


def share_of(share: float, whole: int) -> str:
    """A percentage, or its bound where it would give a small count away."""
    if math.isnan(share) or not splits_small(part := round(share * whole), whole):
        return percent(share)
    if whole < 2 * SMALL:
        return HIDDEN
    bound = math.ceil(1000 * SMALL / whole) / 1000
    return f"<{percent(bound)}" if is_small(part) else f">{percent(1 - bound)}"


def nearest_ten(number: int) -> int:
    """For analyses of nearly the same patients, whose exact sizes would differ by small counts."""
    return max(10, round(number, -1)) if number else 0


def without_small_counts(text: str) -> str:
    """A message that was written for the person who holds the data, made fit to pass on."""
    return _SMALL_IN_PROSE.sub(FEW, text)


def common_range(values: ArrayLike) -> tuple[float, float]:
    """Round limits around all but the few most extreme values, which are single patients'."""
    ordered = np.sort(np.asarray(values, dtype=float))
    ordered = ordered[np.isfinite(ordered)]
    inward = min(SMALL - 1, (ordered.size - 1) // 2)
    return rounded_outward(ordered[inward], ordered[-1 - inward])


def rounded_outward(low: float, high: float) -> tuple[float, float]:
    size = (high - low) or abs(high) or 1.0
    step = 10.0 ** math.floor(math.log10(size / 6))
    decimals = decimals_for(step, 1)
    ends = math.floor(round(low / step, 6)) * step, math.ceil(round(high / step, 6)) * step
    return round(ends[0], decimals), round(max(ends[1], ends[0] + step), decimals)
