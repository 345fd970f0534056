"""The split by time, and folds of the training years."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cohortwise.common.errors import CohortwiseError
from cohortwise.modeling.arrays import Ints, Mask
from cohortwise.modeling.counts.panel import FOLDS, PERIODS_A_YEAR, Panel, Settings

LEAST_TRAINING_ROWS = 30
LEAST_OF_EACH_CLASS = 10


@dataclass(frozen=True)
class Split:
    train: Ints  # rows of the panel
    test: Ints  # with or without a count: those without are forecast, and not scored
    fold: Ints  # of each training row: a block of consecutive periods
    years: dict[int, Ints]  # the test rows with a count
    without_count: int
    too_early: int  # for the longest lag


def split_by_time(panel: Panel, settings: Settings) -> Split:
    late = (panel.starts >= pd.Timestamp(settings.test_from))[panel.period]
    known = ~np.isnan(panel.count)
    first_period = panel.period[np.searchsorted(panel.region, panel.region)]
    has_history = panel.period - first_period >= max(settings.lags)
    train = np.flatnonzero(~late & known & has_history)
    test = np.flatnonzero(late & has_history)
    scored = test[known[test]]
    _check_sizes(panel, settings, train, scored)
    periods, rank = np.unique(panel.period[train], return_inverse=True)
    year = panel.starts.year[panel.period[scored]]
    return Split(
        train=train,
        test=test,
        fold=rank * FOLDS // len(periods),
        years={int(each): scored[year == each] for each in sorted(set(year))},
        without_count=int((~known).sum()),
        too_early=int((known & ~has_history).sum()),
    )


def has_both_classes(occurred: Mask) -> bool:
    return bool(min(occurred.sum(), (~occurred).sum()) >= LEAST_OF_EACH_CLASS)


def _check_sizes(panel: Panel, settings: Settings, train: Ints, scored: Ints) -> None:
    counted = panel.starts[panel.period[~np.isnan(panel.count)]]
    span = f"The counts run from {counted.min():%Y-%m-%d} to {counted.max():%Y-%m-%d}."
    periods = len(np.unique(panel.period[train]))
    if periods < PERIODS_A_YEAR[panel.unit] or len(train) < LEAST_TRAINING_ROWS:
        raise CohortwiseError(
            f"There are {len(train):,} rows in {periods} {panel.unit}s to train on before "
            f"{settings.test_from}, and at least a year and {LEAST_TRAINING_ROWS} rows are needed. "
            f"{span} Choose a later --test-from{' or a shorter --lag' * any(settings.lags)}."
        )
    if not len(scored):
        raise CohortwiseError(
            f"No count is left to test on from {settings.test_from}. {span} "
            "Choose an earlier --test-from."
        )
    counts = panel.count[train]
    if not has_both_classes(occurred := counts > settings.threshold):
        usable = [int(t) for t in np.unique(counts) if has_both_classes(counts > t)]
        nearest = min(usable, key=lambda t: abs(t - np.median(counts)), default=None)
        raise CohortwiseError(
            f"{occurred.sum():,} of the {len(counts):,} training rows have more than "
            f"{settings.threshold} cases, and at least {LEAST_OF_EACH_CLASS} are needed on each "
            "side. "
            + (
                "No threshold gives that: use more years or larger regions."
                if nearest is None
                else f"Try --threshold {nearest}."
            )
        )
