"""What a model has to beat: the latest count, last year's, and a Poisson regression."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.linear_model import PoissonRegressor

from cohortwise.modeling.arrays import Floats, Ints
from cohortwise.modeling.counts.panel import PERIODS_A_YEAR, Panel

LATEST_COUNT, SEASONAL_NAIVE, POISSON = "latest_count", "seasonal_naive", "poisson"
BASELINES = (LATEST_COUNT, SEASONAL_NAIVE, POISSON)
CONSTANT_CALLS = {"always_yes": 1.0, "always_no": 0.0}

_HARMONICS = (1, 2)
_LEAST_SHARE_WITHIN_REGIONS = 0.05
_MOST_REGIONS_FOR_NEWTON = 300


def naive_estimate(panel: Panel, train: Ints, horizon: int, step: int) -> Floats:
    """The region's latest count a multiple of `step` periods before, and at least `horizon`.

    Where there is none, it is the region's mean in the training rows.
    """
    keys = {"region": panel.region, "phase": panel.period % step, "period": panel.period}
    rows = pd.DataFrame(keys).sort_values("period")
    known = rows.assign(count=panel.count[rows.index], period=rows["period"] + max(horizon, 1))
    latest = pd.merge_asof(rows, known.dropna(), on="period", by=["region", "phase"])
    estimate = latest["count"].set_axis(rows.index).sort_index().to_numpy()
    means = pd.Series(panel.count[train]).groupby(panel.region[train]).mean()
    usual = means.reindex(panel.region, fill_value=panel.count[train].mean()).to_numpy()
    return np.where(np.isnan(estimate), usual, estimate)


@dataclass(frozen=True)
class PoissonBaseline:
    """A level for each region, a smooth season and the features, with population as the offset."""

    region: Ints
    terms: Floats
    exposure: Floats

    @classmethod
    def of(cls, panel: Panel, features: Floats, train: Ints) -> "PoissonBaseline":
        # A feature that hardly moves within a region would only compete with the region's level.
        seen = pd.DataFrame(features[train])
        within = (seen - seen.groupby(panel.region[train]).transform("mean")).var()
        features = features[:, (within > _LEAST_SHARE_WITHIN_REGIONS * seen.var()).to_numpy()]
        angles = np.outer(2 * np.pi * panel.season / PERIODS_A_YEAR[panel.unit], _HARMONICS)
        exposure = np.ones(len(features)) if panel.population is None else panel.population
        return cls(panel.region, np.hstack([np.sin(angles), np.cos(angles), features]), exposure)

    def estimate(self, count: Floats, fit_rows: Ints, rows: Ints) -> Floats:
        if not count[fit_rows].any():
            return np.zeros(len(rows))
        seen = self.terms[fit_rows]
        low, high = seen.min(axis=0), seen.max(axis=0)
        centre, spread = seen.mean(axis=0), np.where(high > low, seen.std(axis=0), 1)
        regions = np.unique(self.region[fit_rows])
        few = len(regions) <= _MOST_REGIONS_FOR_NEWTON

        def design(rows: Ints) -> object:
            # Under a log link, a value beyond those seen would give an estimate without bound.
            terms = (np.clip(self.terms[rows], low, high) - centre) / spread
            known = np.flatnonzero(np.isin(self.region[rows], regions))
            places = (known, np.searchsorted(regions, self.region[rows][known]))
            levels = sparse.csr_array((np.ones(len(known)), places), (len(rows), len(regions)))
            return sparse.hstack([levels, terms], format="csr")

        # Rates are relative to the overall one, so that the slight ridge, which keeps a region
        # without cases finite, does not depend on the population's unit.
        expected = self.exposure * count[fit_rows].sum() / self.exposure[fit_rows].sum()
        model = PoissonRegressor(
            alpha=0.1 / count[fit_rows].sum(),
            solver="newton-cholesky" if few else "lbfgs",
            max_iter=1000,
        )
        model.fit(design(fit_rows), count[fit_rows] / expected[fit_rows], expected[fit_rows])
        average_level = np.exp(model.coef_[: len(regions)]).mean()
        level = np.where(np.isin(self.region[rows], regions), 1, average_level)  # of a new region
        return np.asarray(model.predict(design(rows)) * expected[rows] * level)
