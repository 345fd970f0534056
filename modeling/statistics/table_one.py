"""Table 1: the patients described, and compared between groups."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from cohortwise.modeling.arrays import Floats
from cohortwise.modeling.statistics import group_tests
from cohortwise.modeling.statistics.differences import difference_of_counts, difference_of_values
from cohortwise.modeling.statistics.group_tests import GroupTest

NumericTest = Literal["by_normality", "rank"]

OTHER_LEVELS = "(all others)"
_MOST_LEVELS = 30


@dataclass(frozen=True)
class Summary:
    """One column in one group. `n` have a value; `counts` follow the row's `levels`."""

    n: int
    missing: int
    mean: float = math.nan
    sd: float = math.nan
    quartiles: tuple[float, float, float] = (math.nan, math.nan, math.nan)
    counts: tuple[int, ...] = ()


@dataclass(frozen=True)
class TableOneRow:
    """`kind` says what to show: mean (SD) if normal, median (quartiles) if skewed, the count of
    the second level if binary, and of every level if categorical. `smd` has the standardised
    difference of each later group from the first."""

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


def table_one(
    groups: Mapping[str, pd.DataFrame],
    *,
    numeric_test: NumericTest = "by_normality",
) -> TableOne:
    """Describe the first group's columns in every group. Missing values are left out by column.

    `by_normality` uses Welch's test where every group looks normal and ranks elsewhere, as the
    CABG paper chooses; `rank` always uses ranks, as the CKD paper does.
    """
    frames = list(groups.values())
    rows = []
    for name in frames[0].columns:
        columns = [
            frame[name] if name in frame else pd.Series(np.nan, index=frame.index)
            for frame in frames
        ]
        numeric = all(pd.api.types.is_numeric_dtype(each) or each.isna().all() for each in columns)
        if not numeric:
            rows.append(_categorical_row(name, columns))
            continue
        values = [
            np.asarray(column.to_numpy(float, na_value=np.nan), np.float64) for column in columns
        ]
        if all(((each == 0) | (each == 1) | np.isnan(each)).all() for each in values):
            counts = [[int((each == level).sum()) for each in values] for level in (0, 1)]
            rows.append(_counted_row(name, "binary", ["0", "1"], np.array(counts), columns))
        else:
            rows.append(_numeric_row(name, values, numeric_test))
    return TableOne(list(groups), [len(frame) for frame in frames], rows)


def summarise(values: Floats) -> Summary:
    known = values[~np.isnan(values)]
    if known.size == 0:
        return Summary(0, values.size)
    low, median, high = np.quantile(known, [0.25, 0.5, 0.75]).tolist()
    sd = float(known.std(ddof=1)) if known.size > 1 else math.nan
    return Summary(
        known.size, values.size - known.size, float(known.mean()), sd, (low, median, high)
    )


def _numeric_row(name: str, values: list[Floats], numeric_test: NumericTest) -> TableOneRow:
    known = [each[~np.isnan(each)] for each in values]
    present = [each for each in known if each.size]
    normal = numeric_test == "by_normality" and all(map(group_tests.looks_normal, present))
    test = None
    if len(present) > 1 and np.ptp(np.concatenate(present)) > 0:
        test = group_tests.compare_means(present) if normal else group_tests.compare_ranks(present)
    return TableOneRow(
        column=name,
        kind="normal" if normal else "skewed",
        levels=[],
        overall=summarise(np.concatenate(values)),
        groups=[summarise(each) for each in values],
        test=test,
        smd=[difference_of_values(known[0], each) for each in known[1:]],
    )


def _categorical_row(name: str, columns: list[pd.Series]) -> TableOneRow:
    tallies = [column.dropna().astype(object).value_counts() for column in columns]
    by_level = [tally.groupby(tally.index.map(_level_name)).sum() for tally in tallies]
    counts = pd.concat(by_level, axis=1).fillna(0).sort_index()
    if len(counts) > _MOST_LEVELS:
        common = counts.index.isin(counts.sum(axis=1).nlargest(_MOST_LEVELS - 1).index)
        counts = pd.concat([counts[common], counts[~common].sum().to_frame(OTHER_LEVELS).T])
    return _counted_row(name, "categorical", list(counts.index), counts.to_numpy(int), columns)


def _level_name(level: object) -> str:
    return str(int(level)) if isinstance(level, float) and level.is_integer() else str(level)


def _counted_row(
    name: str,
    kind: Literal["binary", "categorical"],
    levels: list[str],
    counts: np.ndarray,
    columns: list[pd.Series],
) -> TableOneRow:
    def summary(tally: np.ndarray, size: int) -> Summary:
        return Summary(int(tally.sum()), size - int(tally.sum()), counts=tuple(tally.tolist()))

    seen = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    return TableOneRow(
        column=name,
        kind=kind,
        levels=levels,
        overall=summary(counts.sum(axis=1), sum(map(len, columns))),
        groups=[summary(tally, len(each)) for tally, each in zip(counts.T, columns, strict=True)],
        test=group_tests.compare_counts(seen) if min(seen.shape) > 1 else None,
        smd=[difference_of_counts(counts[:, 0], tally) for tally in counts.T[1:]],
    )
