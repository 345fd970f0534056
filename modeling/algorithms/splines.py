"""Penalised spline regression: a ridge regression in which each number's effect may bend."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression

from cohortwise.modeling.algorithms.adapters.linear import Logistic
from cohortwise.modeling.algorithms.adapters.splines import Curves
from cohortwise.modeling.arrays import Floats, Mask
from cohortwise.modeling.privacy.limit import LEAST_LEAF
from cohortwise.modeling.privacy.rounding import rounded_mean, rounded_within

_CENTILES = np.array([0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99])
_WAVES = 3
_GAP_SCALE = 3.0
_FEWEST_VALUES, _SPIKE = 10, 3


class SplineLogistic(BaseEstimator):  # type: ignore[misc]
    """Each number has a straight line, and waves over its knots that are shrunk the more, the
    quicker they are.

    Args:
        C: The inverse of the ridge penalty.
        bend: The size allowed to the slowest wave, against the line's.
        min_samples_leaf: The fewest rows beyond an outer knot.
    """

    def __init__(
        self, C: float = 0.03, bend: float = 1.0, min_samples_leaf: int = LEAST_LEAF
    ) -> None:
        self.C = C
        self.bend = bend
        self.min_samples_leaf = min_samples_leaf

    def fit(self, x: Floats, y: Any) -> Curves:
        columns = np.ascontiguousarray(np.transpose(x))
        filled = list(map(_filled_in, columns))
        recorded = (values[~rows] for values, rows in zip(columns, filled, strict=True))
        knots = [_knots(values, self.min_samples_leaf) for values in recorded]
        shapes = [self._shapes(*each) for each in zip(columns, knots, strict=True)]
        ends = np.cumsum([len(each) for each in shapes])
        # These terms keep the risk of patients with no value out of the curves, and are not kept.
        gaps = [(rows - rows.mean()) * _GAP_SCALE for rows in filled if rows.any()]
        z = np.empty((ends[-1] + len(gaps), len(x)))
        z[ends[-1] :] = np.reshape(gaps, (-1, len(x)))
        for values, own, shape, end in zip(columns, knots, shapes, ends, strict=True):
            z[end - len(shape) : end] = [np.interp(values, own, each) for each in shape]
        intercept, slopes = self._ridge(z.T, y)
        parts = zip(np.split(slopes, ends)[:-1], shapes, strict=True)
        heights = [(weights @ shape).tolist() for weights, shape in parts]
        return Curves(intercept, [each.tolist() for each in knots], heights)

    def _shapes(self, values: Floats, knots: Floats) -> Floats:
        """A row for each term, of its heights at the knots. Each is about 0 on average."""
        inside = values.clip(knots[0], knots[-1])
        shapes = [(knots - rounded_mean(inside)) / (inside.std() if np.ptp(inside) else np.inf)]
        for wave in range(2, min(_WAVES + 2, len(knots))):
            heights = np.cos(wave * np.linspace(0, np.pi, len(knots))) * self.bend / (wave - 1)
            shapes.append(heights - round(float(np.interp(values, knots, heights).mean()), 1))
        return np.array(shapes)

    def _ridge(self, z: Floats, y: Any) -> tuple[float, Floats]:
        regression = LogisticRegression(max_iter=1000)
        settings = Logistic().settings(regression, {"C": self.C}, len(z))
        fit = regression.set_params(**settings).fit(z, y)
        return float(fit.intercept_[0]), fit.coef_[0]


def _filled_in(values: Floats) -> Mask:
    """The rows of a middling value that is far commoner than any other, as an imputed median is."""
    distinct, counts = np.unique(values, return_counts=True)
    commonest = int(counts.argmax())
    is_spike = (
        len(distinct) > _FEWEST_VALUES
        and counts[commonest] >= _SPIKE * max(np.delete(counts, commonest).max(), _SPIKE)
        and 0 < commonest < len(distinct) - 1
    )
    return np.asarray((values == distinct[commonest]) & is_spike)


def _knots(values: Floats, least: int) -> Floats:
    """Rounded centiles, kept clear of the extremes, which are single patients' values."""
    if np.isin(values, (0, 1)).all():
        return np.array([0.0, 1.0])
    ordered, inward = np.sort(values), min(least - 1, (len(values) - 1) // 2)
    places = np.round(_CENTILES * (len(values) - 1)).clip(inward, len(values) - 1 - inward)
    found = ordered[places.astype(np.int64)]
    if found[0] == found[-1]:  # nearly everyone has one value
        found = np.array([ordered[inward], found[0], ordered[-1 - inward]])
    spread = float(found[-2] - found[1] or found[-1] - found[0])
    return np.unique([rounded_within(float(each), spread) for each in found])
