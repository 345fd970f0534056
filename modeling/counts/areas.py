"""Observed against estimated cases in the test years, summed over a region or a group of them."""

from dataclasses import dataclass
from datetime import date

import numpy as np

from cohortwise.modeling.arrays import Floats, Ints
from cohortwise.modeling.counts.baselines import BASELINES
from cohortwise.modeling.counts.panel import Panel
from cohortwise.modeling.counts.scores import count_scores
from cohortwise.modeling.counts.subsampling import Subsamples


@dataclass(frozen=True)
class Series:
    """Over the subsamples."""

    mean: list[float]
    refit_min: list[float]
    refit_max: list[float]


@dataclass(frozen=True)
class Estimated:
    by_period: Series
    cumulative: Series
    total: float
    mse: float  # of the mean estimate of the area's count


@dataclass(frozen=True)
class Area:
    """In a period when only some of its regions have a count, only those are summed.

    Periods with no count at all are estimated, but stay out of the cumulative figures.
    """

    name: str
    periods: list[date]
    observed: list[float]
    observed_cumulative: list[float]
    total: float
    models: dict[str, Estimated]


def area(name: str, panel: Panel, test: Ints, members: Ints, fits: Subsamples) -> Area:
    """Sums over some test rows. `members` are positions among the test rows."""
    periods, place = np.unique(panel.period[test[members]], return_inverse=True)
    count = panel.count[test[members]]
    counted = np.bincount(place, weights=~np.isnan(count)) > 0
    summed = ~np.isnan(count) | ~counted[place]

    def by_period(draws: Floats) -> Floats:
        sums = np.zeros((len(periods), len(draws)))
        np.add.at(sums, place[summed], draws.T[summed])
        return sums.T

    def cumulative(sums: Floats) -> Floats:
        return np.where(counted, np.cumsum(np.where(counted, sums, 0), axis=-1), np.nan)

    observed = by_period(count[None])[0]
    models = {}
    for model, draws in (fits.draws | {n: fits.estimates[n][None] for n in BASELINES}).items():
        sums = by_period(draws[:, members])
        mean = sums.mean(axis=0)[counted]
        mse = count_scores(observed[counted], mean)["mse"] if counted.any() else np.nan
        models[model] = Estimated(_series(sums), _series(cumulative(sums)), _total(mean), mse)
    return Area(
        name=name,
        periods=list(panel.starts[periods].date),
        observed=observed.tolist(),
        observed_cumulative=cumulative(observed).tolist(),
        total=_total(observed[counted]),
        models=models,
    )


def _total(values: Floats) -> float:
    return float(values.sum()) if len(values) else np.nan


def _series(draws: Floats) -> Series:
    return Series(*(of(draws, axis=0).tolist() for of in (np.mean, np.min, np.max)))
