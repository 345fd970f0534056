"""Table 1: the patients described, and compared between groups."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import pandas as pd

from cohortwise.modeling.arrays import Floats, Ints, Mask, as_text
from cohortwise.modeling.privacy.patients import count_all, one_row_each, with_few_pooled
from cohortwise.modeling.statistics import group_tests
from cohortwise.modeling.statistics.differences import difference_of_counts, difference_of_values
from cohortwise.modeling.statistics.group_tests import GroupTest

NumericTest = Literal["by_normality", "rank"]

OTHER_LEVELS = "(all others)"
_MOST_LEVELS = 30


@dataclass(frozen=True)
class Summary:
    """One column in one group. `n` have a value; `counts` follow the row's `levels`.

    `differing` have another value than the median. `pooled` are the positions of rare levels whose
    patients are counted with the commonest.
    """

    n: int
    missing: int
    mean: float = math.nan
    sd: float = math.nan
    quartiles: tuple[float, float, float] = (math.nan, math.nan, math.nan)
    counts: tuple[int, ...] = ()
    differing: int = 0
    pooled: frozenset[int] = frozenset()


@dataclass(frozen=True)
class TableOneRow:
    """One column, described.

    `kind` says what to show: mean (SD) if normal, median (quartiles) if skewed, the count of the
    second level if binary, and of every level if categorical. `smd` has the standardised difference
    of each later group from the first.
    """

    column: str
    kind: Literal["normal", "skewed", "binary", "categorical"]
    levels: list[str]
    overall: Summary
    groups: list[Summary]
    test: GroupTest | None
    smd: list[float]


@dataclass(frozen=True)
class TableOne:
    groups: list[str]
    sizes: list[int]
    rows: list[TableOneRow]
    total: int
    repeats: bool  # whether any patient has several rows
    separate: bool
    pooled: frozenset[str]  # the columns in which a few patients joined the commonest category


def table_one(
    groups: Mapping[str, pd.DataFrame],
    *,
    patients: Sequence[Ints] | None = None,
    separate: bool = False,
    numeric_test: NumericTest = "by_normality",
) -> TableOne:
    """Describe the first group's columns in every group. Missing values are left out by column.

    `patients` has each group's. With it, tests take one row of each patient, and a few patients
    with no category or a rare one join the commonest. Groups are `separate` if they are sets that
    number their own patients, and not parts of one.

    `by_normality` uses Welch's test where every group looks normal and ranks elsewhere, as the
    CABG paper chooses; `rank` always uses ranks, as the CKD paper does.
    """
    frames = list(groups.values())
    rows, described = _Rows.of(frames, patients, separate), []
    for name in frames[0].columns:
        columns = [frame.get(name, pd.Series(np.nan, index=frame.index)) for frame in frames]
        if not all(pd.api.types.is_numeric_dtype(each) or each.isna().all() for each in columns):
            described.append(_categorical_row(name, columns, rows))
            continue
        numbers = [each.to_numpy(np.float64, na_value=np.nan) for each in columns]
        values = np.concatenate(numbers, dtype=np.float64)
        if ((values == 0) | (values == 1) | np.isnan(values)).all():
            described.append(_counted_row(name, "binary", ["0", "1"], pd.Series(values), rows))
        else:
            described.append(_numeric_row(name, values, rows, numeric_test))
    sizes = [rows.count(member) for member in rows.members]
    total, repeats = sum(sizes), not rows.tested.all()
    overall = {row.column: row.overall for row in described}
    pooled = (
        name for name, each in overall.items() if each.pooled or each.n + each.missing > total
    )
    return TableOne(list(groups), sizes, described, total, repeats, separate, frozenset(pooled))


@dataclass(frozen=True)
class _Rows:
    """The rows of all groups, end to end. Few patients are pooled within each of `pools`."""

    members: list[Mask]
    patients: Ints
    tested: Mask
    pools: list[Mask]

    @classmethod
    def of(
        cls, frames: Sequence[pd.DataFrame], patients: Sequence[Ints] | None, separate: bool
    ) -> Self:
        group = np.repeat(np.arange(len(frames)), [len(frame) for frame in frames])
        members, all_rows = [group == at for at in range(len(frames))], group >= 0
        if patients is None:
            return cls(members, np.arange(len(group)), all_rows, [])
        whose = np.concatenate(patients) * len(frames) + group * separate
        tested = np.isin(np.arange(len(group)), one_row_each(whose))
        return cls(members, whose, tested, members if separate else [all_rows])

    def count(self, chosen: Mask) -> int:
        return int(chosen.sum()) if self.tested.all() else count_all(self.patients[chosen])

    def overall_and_groups(self) -> list[Mask]:
        return [np.ones(len(self.patients), dtype=bool), *self.members]


def _numeric_summary(values: Floats, member: Mask, rows: _Rows) -> Summary:
    is_known = member & ~np.isnan(values)
    known, n, missing = values[is_known], rows.count(is_known), rows.count(member & ~is_known)
    if not known.size:
        return Summary(n, missing)
    low, median, high = np.quantile(known, [0.25, 0.5, 0.75]).tolist()
    sd = float(known.std(ddof=1)) if known.size > 1 else math.nan
    differing = rows.count(is_known & (values != median))
    return Summary(n, missing, float(known.mean()), sd, (low, median, high), differing=differing)


def _numeric_row(name: str, values: Floats, rows: _Rows, numeric_test: NumericTest) -> TableOneRow:
    is_known = ~np.isnan(values)
    known = [values[member & is_known] for member in rows.members]
    tested = [
        each for member in rows.members if (each := values[member & is_known & rows.tested]).size
    ]
    normal = numeric_test == "by_normality" and all(map(group_tests.looks_normal, tested))
    test = None
    if len(tested) > 1 and np.ptp(np.concatenate(tested)) > 0:
        test = group_tests.compare_means(tested) if normal else group_tests.compare_ranks(tested)
    overall, *groups = (_numeric_summary(values, each, rows) for each in rows.overall_and_groups())
    smd = [difference_of_values(known[0], each) for each in known[1:]]
    return TableOneRow(name, "normal" if normal else "skewed", [], overall, groups, test, smd)


def _categorical_row(name: str, columns: list[pd.Series], rows: _Rows) -> TableOneRow:
    labels = as_text(pd.concat([each.astype(object) for each in columns], ignore_index=True))
    counts = labels.value_counts().sort_index()
    levels = list(counts.index)
    if len(levels) > _MOST_LEVELS:
        levels = [*sorted(counts.nlargest(_MOST_LEVELS - 1).index), OTHER_LEVELS]
        labels = labels.where(labels.isin(levels) | labels.isna(), OTHER_LEVELS)
    codes = labels.map({level: at for at, level in enumerate(levels)}).astype(float)
    return _counted_row(name, "categorical", levels, codes, rows)


def _counted_row(
    name: str,
    kind: Literal["binary", "categorical"],
    levels: list[str],
    recorded: pd.Series,
    rows: _Rows,
) -> TableOneRow:
    """A column of levels, counted. `recorded` has the position of each row's level."""
    original = recorded.to_numpy(np.float64)
    codes = original.copy()
    for pool in rows.pools:
        codes[pool] = with_few_pooled(recorded[pool], rows.patients[pool], kind == "binary")
    at_level = [codes == at for at in range(len(levels))]
    moved = ~np.isnan(original) & (codes != original)

    def summary(member: Mask) -> Summary:
        return Summary(
            n=rows.count(member & ~np.isnan(codes)),
            missing=rows.count(member & np.isnan(original)),
            counts=tuple(rows.count(member & each) for each in at_level),
            pooled=frozenset(original[member & moved].astype(int).tolist()),
        )

    def tally(chosen: Mask | bool) -> Ints:
        cells = [[(each & member & chosen).sum() for member in rows.members] for each in at_level]
        return np.array(cells, dtype=np.int64).reshape(len(levels), len(rows.members))

    counts, tested = tally(True), tally(rows.tested)
    seen = tested[tested.any(axis=1)][:, tested.any(axis=0)]
    overall, *groups = map(summary, rows.overall_and_groups())
    test = group_tests.compare_counts(seen) if min(seen.shape) > 1 else None
    smd = [difference_of_counts(counts[:, 0], each) for each in counts.T[1:]]
    return TableOneRow(name, kind, levels, overall, groups, test, smd)
