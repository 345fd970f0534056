"""The small-count rule: nothing shareable states, or lets a reader work out, a count of 1 to 4."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from cohortwise.modeling.privacy.patients import FEW as FEW
from cohortwise.modeling.privacy.patients import SMALL as SMALL
from cohortwise.modeling.privacy.patients import count as count
from cohortwise.modeling.privacy.patients import is_small as is_small
from cohortwise.modeling.privacy.patients import patients_in, without_extremes
from cohortwise.modeling.privacy.patients import splits_small as splits_small
from cohortwise.modeling.privacy.rounding import rounded_outward, rounded_share, share_step
from cohortwise.reporting.wording import decimals_for, percent

HIDDEN = "hidden"
RULE = (
    f"Counts of 1 to {SMALL - 1} patients are shown as {FEW}, however many rows they have, and a "
    f"figure that would give one away is {HIDDEN}."
)
POOLED = (
    f"Where fewer than {SMALL} patients have no category, or a rare one, they are counted with the "
    "commonest."
)


def patients_and_rows(rows: int) -> str:
    """The size of a set, for a sentence: "150 patients", or "900 rows from 150 patients"."""
    whose = from_patients(rows)
    return f"{rows:,} rows{whose}" if whose else f"{count(rows)} patients"


def from_patients(rows: int) -> str:
    """What follows a number of rows or stays, if some patients have several."""
    patients = int(patients_in(rows))
    if patients == rows or is_small(rows):
        return ""
    # Their difference would count the few who came back.
    return f" from {'nearly as many' if is_small(rows - patients) else f'{patients:,}'} patients"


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
        # A zero is no cover: readers can often tell that it must be one. Going by the row's total
        # makes two tables of the same counts hide the same row, whichever way their columns run.
        hidden.add(min(shown, key=lambda at: (not cells[at[0]][at[1]], sum(cells[at[0]]))))
    return hidden


def masked(number: int) -> str:
    """What stands in a hidden cell."""
    return FEW if is_small(number) else HIDDEN


def exact_share(part: int, whole: int) -> str:
    """A percentage, or its bound where it would give a small count away."""
    if not splits_small(part, whole):
        return percent(part / whole)
    if whole < 2 * SMALL or min(part, whole - part) >= SMALL:
        return HIDDEN
    bound = math.ceil(1000 * SMALL / whole) / 1000
    return f"<{percent(bound)}" if is_small(part) else f">{percent(1 - bound)}"


def share_of(share: float, whole: int) -> str:
    """A percentage too rough to be subtracted from another table's count of much the same rows."""
    if not 0 < share < 1:
        return percent(share, 0)
    step = share_step(share, whole)
    decimals = min(decimals_for(100 * step, 1), 1)
    step = max(step, 0.001)
    if whole < 2 * SMALL:
        return HIDDEN
    if min(share, 1 - share) < step:
        return f"<{percent(step, decimals)}" if share < step else f">{percent(1 - step, decimals)}"
    return percent(rounded_share(share, whole), decimals)


def nearest_ten(number: int) -> int:
    """For analyses of nearly the same patients, whose exact sizes would differ by small counts."""
    return max(10, round(number, -1)) if number else 0


def common_range(values: ArrayLike) -> tuple[float, float]:
    """Round limits around all but the few most extreme values, which are single patients'."""
    return rounded_outward(*without_extremes(np.asarray(values, dtype=float)))
