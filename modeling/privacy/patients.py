"""Counting by patient. Rows of fewer than `min_count()` patients must not be described."""

import numpy as np
import pandas as pd

from cohortwise.common.errors import CohortwiseError
from cohortwise.modeling.arrays import Floats, Ints, Mask
from cohortwise.modeling.privacy.limit import LEAST_LEAF, min_count


class Count(int):
    """A number of rows that knows how many patients they belong to. A plain int is one row each.

    `rest` counts the rows that were not chosen. A sum's `patients` is exact while it is small,
    and otherwise a lower bound.
    """

    patients: int
    rest: int | None
    _some: frozenset[int]

    def __add__(self, other: int) -> int:
        if not isinstance(other, int):
            return NotImplemented
        total = Count(int(self) + int(other))
        if isinstance(other, Count):
            total._some = self._some | other._some
            total.patients = max(self.patients, other.patients, len(total._some))
            total.rest = None if self.rest is None or other.rest is None else self.rest + other.rest
            return total
        if not other:
            return self
        total._some, total.patients, total.rest = self._some, self.patients + other, None
        return total

    __radd__ = __add__


def count_rows(chosen: Mask, patients: Ints | None) -> int:
    """How many rows are chosen. Counts that will be added up must number their patients alike."""
    if patients is None:
        return int(chosen.sum())
    part = count_all(patients[chosen])
    part.rest = count_all(patients[~chosen])
    return part


def count_all(patients: Ints) -> Count:
    """The count of these rows, given each one's patient."""
    distinct, rows = pd.unique(patients), Count(len(patients))
    rows.patients, rows.rest = len(distinct), None
    rows._some = frozenset(distinct[: min_count()].tolist())
    return rows


def count_left(rows: int, removed: int, patients_removed: int) -> int:
    """The rows that a cut left, where only the numbers of those that it removed are known."""
    left, rest = Count(rows), Count(removed)
    left.patients, left.rest, left._some = rows, rest, frozenset()
    rest.patients, rest.rest, rest._some = patients_removed, None, frozenset()
    return left


def patients_in(rows: float) -> float:
    return rows.patients if isinstance(rows, Count) else rows


def rest_of(part: int, whole: int) -> int:
    """`whole - part`, by patient where the part was counted within that whole."""
    rest = part.rest if isinstance(part, Count) else None
    return rest if rest is not None and rest == whole - part else whole - part


def whole_of(part: int) -> int:
    """The rows among which `count_rows` counted this part."""
    assert isinstance(part, Count) and part.rest is not None
    return int(part) + int(part.rest)


def is_small(rows: float) -> bool:
    return 0 < patients_in(rows) < min_count()


def splits_small(part: int, whole: int) -> bool:
    """Whether the part, or what it leaves of the whole, is a small count."""
    return is_small(part) or is_small(rest_of(part, whole))


def count(rows: int) -> str:
    """A count as it may be printed. Every count in a note or a skipped analysis goes through it."""
    return f"<{min_count()}" if is_small(rows) else f"{rows:,}"


def fewest_to_describe() -> int:
    return 2 * min_count()


def refuse_too_few_to_hide(name: str, patients: Ints, is_whole_table: bool = False) -> None:
    """Stop at a set that a report would give away. A whole table needs twice as many."""
    found = count_all(patients).patients
    if found < (fewest_to_describe() if is_whole_table else min_count()):
        raise CohortwiseError(
            f"{name} is too small to judge a model: its {len(patients):,} usable rows belong to "
            f"{found} patient{'s' * (found != 1)}, whom a report would give away. Give at least "
            f"{fewest_to_describe()} patients, or use `cohortwise predict` for their risks."
        )


def least_rows(patients: Ints) -> int:
    """The fewest rows that are sure to hold enough patients, whichever rows they are."""
    most = np.sort(np.bincount(patients))[::-1][: min_count() - 1]
    return max(int(most.sum()) + 1, min_count(), LEAST_LEAF)


def one_row_each(patients: Ints, seed: int = 0) -> Ints:
    """The position of one row of each patient, drawn at random, in the table's order."""
    order = np.random.default_rng(seed).permutation(len(patients))
    return np.sort(order[~pd.Index(patients[order]).duplicated()])


def without_extremes(values: Floats, patients: Ints | None = None) -> tuple[float, float]:
    """The range of the values, less those of the few most extreme patients at each end."""
    known = np.flatnonzero(np.isfinite(values))
    rows = known[np.argsort(values[known], kind="stable")]
    owners = rows if patients is None else patients[rows]
    lowest = values[rows[~pd.Index(owners).duplicated()]]
    highest = values[rows[~pd.Index(owners).duplicated(keep="last")]]
    inward = min(min_count() - 1, (len(lowest) - 1) // 2)
    return float(lowest[inward]), float(highest[-1 - inward])


def with_few_pooled(
    labels: "pd.Series[str]", patients: Ints, keep_rare: bool = False
) -> "pd.Series[str]":
    """Labels in which a few patients with none, or with rare ones, have joined the commonest.

    Hiding their number would mean hiding a large group's figures too.
    """
    codes, levels = pd.factorize(labels, sort=True)
    if not len(levels):
        return labels
    sizes = pd.Series(patients).groupby(codes).nunique()
    blank = codes < 0
    rare = np.isin(codes, sizes.index[sizes < min_count()]) & ~blank & (not keep_rare)
    few = np.zeros(len(labels), dtype=bool)
    for rows in (blank, rare):
        few |= rows & is_small(count_all(patients[rows]))
    return labels.mask(few, levels[int(np.bincount(codes[~blank]).argmax())])
