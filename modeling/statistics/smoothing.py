"""The smoothed calibration curve, and the ICI, E50 and E90 that are read from it.

They have no intervals. Noise alone makes the indices positive, and the smoother is biased where
the curve bends, so none holds the truth reliably.
"""

from dataclasses import dataclass

import numpy as np

from cohortwise.modeling.arrays import Floats
from cohortwise.modeling.statistics.estimates import Estimate, point

_SPAN = 2 / 3
_CURVE_POINTS = 50


@dataclass(frozen=True)
class SmoothCurve:
    """Observed against predicted risk, over the middle 98% of risks."""

    predicted: list[float]
    observed: list[float]


@dataclass(frozen=True)
class SmoothCalibration:
    estimates: dict[str, Estimate]
    curve: SmoothCurve


def smooth_calibration(y: Floats, risk: Floats) -> SmoothCalibration:
    """Lowess of the outcome, or its pseudo-values, on the risk, as in R's `rms::val.prob`."""
    order = np.argsort(risk, kind="stable")
    y, risk = y[order], risk[order]
    smooth = _smooth(y, risk)
    errors = np.abs(smooth - risk)
    first, last = np.quantile(risk, [0.01, 0.99])
    grid = np.unique(np.linspace(first, last, _CURVE_POINTS))
    gaps = map(point, (errors.mean(), *np.quantile(errors, [0.5, 0.9, 1])))
    curve = SmoothCurve(grid.tolist(), np.clip(np.interp(grid, risk, smooth), 0, 1).tolist())
    return SmoothCalibration(dict(zip(("ici", "e50", "e90", "emax"), gaps, strict=True)), curve)


def _smooth(y: Floats, risk: Floats) -> Floats:
    from statsmodels.nonparametric.smoothers_lowess import lowess  # slow to import

    with np.errstate(invalid="ignore", divide="ignore"):
        smooth = lowess(
            y, risk, _SPAN, it=0, delta=0.01 * np.ptp(risk), is_sorted=True, return_sorted=False
        )
    # Where one value fills the whole span, statsmodels gives one patient's outcome; R their mean.
    _, value, counts = np.unique(risk, return_inverse=True, return_counts=True)
    alone = counts >= int(_SPAN * y.size)
    if counts.size <= 2:
        alone[:] = True
    return np.where(alone[value], (np.bincount(value, y) / counts)[value], smooth)
