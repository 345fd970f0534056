"""Recalibrators: scikit-learn estimators that map a model's risks to a new site's."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.isotonic import isotonic_regression

from cohortwise.common.errors import CohortwiseError
from cohortwise.modeling.arrays import Floats, Ints
from cohortwise.modeling.data.outcomes import Outcome
from cohortwise.modeling.data.time_to_event import TimeToEvent
from cohortwise.modeling.privacy.limit import min_count
from cohortwise.modeling.privacy.rounding import significant
from cohortwise.modeling.settings.validation import Recalibration
from cohortwise.modeling.statistics.calibration import edge_for
from cohortwise.modeling.statistics.clusters import clusters_of, numbered
from cohortwise.modeling.statistics.estimates import UNKNOWN, outcomes_and_risks
from cohortwise.modeling.statistics.risk_map import FIXED_SLOPE, RiskMap

_LEVEL_DIGITS, _KNOT_DIGITS = 2, 3
_TAIL = 0.01  # of the way from an outer level to 0 or 1


class Recalibrator(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A map from risks to new risks, fitted to outcomes. `map_` holds it as plain numbers.

    Args:
        method: "intercept" shifts the log odds or log hazard, "logistic" also scales it, and
            "isotonic" is any rising curve.
    """

    def __init__(self, method: Recalibration = "logistic") -> None:
        self.method = method

    def fit(
        self,
        risk: ArrayLike,
        outcome: Outcome | ArrayLike,
        patients: ArrayLike | None = None,
        sites: ArrayLike | None = None,
    ) -> Self:
        events = outcome.events if isinstance(outcome, Outcome) else outcome
        y, risk = outcomes_and_risks(events, np.ravel(risk))
        if self.method == "isotonic":
            if isinstance(outcome, TimeToEvent):
                raise CohortwiseError("Isotonic recalibration has no form for a time to an event.")
            whose = np.arange(y.size) if patients is None else numbered(patients)
            self.map_ = _isotonic(y, risk, whose)
        else:
            self.map_ = self._linear(Outcome.of(outcome), risk, clusters_of(patients, sites))
        return self

    def predict(self, risk: ArrayLike) -> Floats:
        return self.map_(np.ravel(risk))

    def transform(self, risk: ArrayLike) -> Floats:
        return self.predict(risk)[:, None]

    def _linear(self, y: Outcome, risk: Floats, clusters: Ints | None) -> RiskMap:
        if self.method == "intercept":
            intercept, slope = y.calibration_in_the_large(risk, clusters), FIXED_SLOPE
        elif self.method == "logistic":
            intercept, slope = y.calibration_line(risk, clusters)
        else:
            raise CohortwiseError(
                f"{self.method} is not a recalibration. Choose intercept, logistic or isotonic."
            )
        if not intercept.known:
            raise CohortwiseError(
                "No slope can be fitted, because the risks are all alike or separate the "
                "outcomes completely. Use more patients, or recalibrate the intercept alone."
            )
        return RiskMap(self.method, intercept, slope, edge_for(risk), scale=y.link)


def _isotonic(y: Floats, risk: Floats, patients: Ints) -> RiskMap:
    """Centred isotonic regression, in steps that can be shared.

    Each step has enough patients of either outcome, and its centre and level are rounded. Joining
    the centres, with a slight rise beyond the outer ones, keeps the ranking.
    """
    order = np.argsort(risk, kind="stable")
    y, risk, patients = y[order], risk[order], patients[order]
    starts = np.unique(np.searchsorted(risk, risk[:: max(min_count(), y.size // 1000)]))
    sizes = np.diff(starts, append=y.size)
    rates = isotonic_regression(np.add.reduceat(y, starts) / sizes, sample_weight=sizes)
    starts = _without_small_steps(starts[np.unique(rates, return_index=True)[1]], y, patients)
    # Steps that rounding makes alike become one.
    for values, digits in ((y, _LEVEL_DIGITS), (risk, _KNOT_DIGITS)):
        starts = starts[np.unique(_means(values, starts, digits), return_index=True)[1]]
    knots = _means(risk, starts, _KNOT_DIGITS)
    edge = 0.5 / (y.size + 1)  # for a set with one outcome only
    levels = np.clip(_means(y, starts, _LEVEL_DIGITS), edge, 1 - edge).tolist()
    if knots[0] > 0:
        knots, levels = [0.0, *knots], [significant(levels[0] * (1 - _TAIL), 10), *levels]
    if knots[-1] < 1:
        knots, levels = (
            [*knots, 1.0],
            [*levels, significant(1 - (1 - levels[-1]) * (1 - _TAIL), 10)],
        )
    return RiskMap("isotonic", UNKNOWN, UNKNOWN, 0.0, knots, levels)


def _without_small_steps(starts: Ints, y: Floats, patients: Ints) -> Ints:
    def is_enough(rows: slice) -> bool:
        sides = (np.unique(patients[rows][y[rows] == each]).size for each in (0, 1))
        return min(sides) >= min_count()

    kept = [0]
    for start in starts[1:]:
        if is_enough(slice(kept[-1], start)) and is_enough(slice(start, None)):
            kept.append(int(start))
    return np.array(kept)


def _means(shares: Floats, starts: Ints, digits: int) -> list[float]:
    """Rounded as finely near 1 as near 0."""
    means = np.add.reduceat(shares, starts) / np.diff(starts, append=shares.size)
    return [
        significant(mean, digits) if mean < 0.5 else round(1 - significant(1 - mean, digits), 12)
        for mean in means
    ]
