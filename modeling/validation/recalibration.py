"""Recalibrators: scikit-learn estimators that map a model's risks to a new site's."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.isotonic import isotonic_regression

from cohortwise.common.errors import CohortwiseError
from cohortwise.modeling.arrays import Floats, Ints
from cohortwise.modeling.patients import SMALL, least_rows
from cohortwise.modeling.statistics.calibration import (
    calibration_in_the_large,
    calibration_line,
    edge_for,
)
from cohortwise.modeling.statistics.clusters import clusters_of, numbered
from cohortwise.modeling.statistics.estimates import UNKNOWN, outcomes_and_risks
from cohortwise.modeling.validation.risk_map import FIXED_SLOPE, RiskMap
from cohortwise.modeling.validation.settings import Recalibration


class Recalibrator(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Fitted on risks and outcomes. `map_` holds what was learnt, as plain numbers.

    `intercept` shifts the log odds, `logistic` also scales them, and `isotonic` is any rising
    curve.
    """

    def __init__(self, method: Recalibration = "logistic") -> None:
        self.method = method

    def fit(
        self,
        risk: ArrayLike,
        outcome: ArrayLike,
        patients: ArrayLike | None = None,
        sites: ArrayLike | None = None,
    ) -> Self:
        y, risk = outcomes_and_risks(outcome, np.ravel(risk))
        if self.method == "isotonic":
            least = SMALL if patients is None else least_rows(numbered(patients))
            self.map_ = _isotonic(y, risk, least)
        else:
            self.map_ = self._linear(y, risk, clusters_of(patients, sites))
        return self

    def predict(self, risk: ArrayLike) -> Floats:
        return self.map_(np.ravel(risk))

    def transform(self, risk: ArrayLike) -> Floats:
        return self.predict(risk)[:, None]

    def _linear(self, y: Floats, risk: Floats, clusters: Ints | None) -> RiskMap:
        if self.method == "intercept":
            intercept, slope = calibration_in_the_large(y, risk, clusters), FIXED_SLOPE
        elif self.method == "logistic":
            intercept, slope = calibration_line(y, risk, clusters)
        else:
            raise CohortwiseError(
                f"{self.method} is not a recalibration. Choose intercept, logistic or isotonic."
            )
        if not intercept.known:
            raise CohortwiseError(
                "No slope can be fitted, because the risks are all alike or separate the "
                "outcomes completely. Use more patients, or recalibrate the intercept alone."
            )
        return RiskMap(self.method, intercept, slope, edge_for(risk))


def _isotonic(y: Floats, risk: Floats, least: int) -> RiskMap:
    """Centred isotonic regression on groups of patients.

    Knots are means of at least `least` rows, so the curve can be shared. Joining the
    steps' centres keeps most of the ranking, and half an event added to each end keeps risks off
    0 and 1.
    """
    order = np.argsort(risk, kind="stable")
    y, risk = y[order], risk[order]
    step = max(least, y.size // 1000)
    starts = [0]
    for start in np.searchsorted(risk, risk[::step]):
        if min(start - starts[-1], y.size - start) >= least:
            starts.append(int(start))
    sizes = np.diff(starts, append=y.size).astype(float)
    events, weights = np.add.reduceat(y, starts), sizes.copy()
    events[0], weights[0] = events[0] + 0.5, weights[0] + 0.5
    weights[-1] += 0.5
    rates, block = np.unique(
        isotonic_regression(events / weights, sample_weight=weights), return_inverse=True
    )
    centres = np.bincount(block, np.add.reduceat(risk, starts)) / np.bincount(block, sizes)
    return RiskMap("isotonic", UNKNOWN, UNKNOWN, 0.0, centres.tolist(), rates.tolist())
