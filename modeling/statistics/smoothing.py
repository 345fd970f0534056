"""The smoothed calibration curve, and the ICI, E50 and E90 that are read from it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cohortwise.modeling.arrays import Floats
from cohortwise.modeling.statistics.estimates import Z_95, Estimate, outcomes_and_risks

_SPAN = 2 / 3
_GROUPS = 100
_DRAWS = 400
_CURVE_POINTS = 50


@dataclass(frozen=True)
class SmoothCurve:
    """Observed against predicted risk, with a pointwise band, over the middle 98% of risks."""

    predicted: list[float]
    observed: list[float]
    low: list[float]
    high: list[float]


@dataclass(frozen=True)
class SmoothCalibration:
    ici: Estimate
    e50: Estimate
    e90: Estimate
    emax: float
    curve: SmoothCurve


def smooth_calibration(outcome: ArrayLike, risk: ArrayLike) -> SmoothCalibration:
    """Lowess of the outcome on the risk, with the settings of R's `rms::val.prob`."""
    y, risk = outcomes_and_risks(outcome, risk)
    order = np.argsort(risk, kind="stable")
    y, risk = y[order], risk[order]
    smooth = _smooth(y, risk)
    errors = np.abs(smooth - risk)

    # The smoother is linear in the outcomes, so its sampling error is simulated on groups of
    # patients, at a cost that does not grow with their number.
    groups = min(_GROUPS, y.size)
    starts = np.arange(groups) * y.size // groups
    sizes = np.diff(starts, append=y.size)
    centres, levels = (np.add.reduceat(values, starts) / sizes for values in (risk, smooth))
    rates = np.clip(levels, 1 / y.size, 1 - 1 / y.size)
    loadings = _local_linear_weights(centres) * np.sqrt(rates * (1 - rates) / sizes)
    noise = np.random.default_rng(0).standard_normal((_DRAWS, groups)) @ loadings.T

    def estimate(summary: Callable[[Floats], Floats]) -> Estimate:
        return _invert(summary, float(summary(errors)), levels - centres, noise)

    first, last = np.quantile(risk, [0.01, 0.99])
    grid = np.unique(np.linspace(first, last, _CURVE_POINTS))
    observed = np.interp(grid, risk, smooth)
    margin = Z_95 * np.interp(grid, centres, np.linalg.norm(loadings, axis=1))
    band = np.clip([observed, observed - margin, observed + margin], 0, 1)
    return SmoothCalibration(
        ici=estimate(lambda gaps: gaps.mean(axis=-1)),
        e50=estimate(lambda gaps: np.quantile(gaps, 0.5, axis=-1)),
        e90=estimate(lambda gaps: np.quantile(gaps, 0.9, axis=-1)),
        emax=float(errors.max()),
        curve=SmoothCurve(grid.tolist(), *band.tolist()),
    )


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


def _local_linear_weights(x: Floats) -> Floats:
    offsets = x - x[:, None]
    distances = np.abs(offsets)
    radius = np.sort(distances, axis=1)[:, [max(int(_SPAN * x.size) - 1, 0)]]
    weights = np.clip(1 - (distances / np.maximum(radius, 1e-12)) ** 3, 0, None) ** 3
    weights /= weights.sum(axis=1, keepdims=True)
    mean = (weights * offsets).sum(axis=1, keepdims=True)
    spread = (weights * (offsets - mean) ** 2).sum(axis=1, keepdims=True)
    tilt = np.divide(mean, spread, out=np.zeros_like(mean), where=spread > (1e-3 * np.ptp(x)) ** 2)
    return np.asarray(weights * (1 - tilt * (offsets - mean)))


def _invert(
    summary: Callable[[Floats], Floats], observed: float, gaps: Floats, noise: Floats
) -> Estimate:
    """The sizes of true miscalibration, of the shape seen, that could have given `observed`.

    Noise alone makes these indices positive, so a bootstrap interval would never reach zero and
    would miss every well-calibrated model.
    """
    size = float(summary(np.abs(gaps)))
    shape = gaps / size if size > 1e-12 else np.ones_like(gaps)
    reach = 6 * float(summary(np.abs(noise)).mean())
    sizes = np.linspace(max(observed - reach, 0), observed + reach, 9)
    simulated = summary(np.abs(sizes[:, None, None] * shape + noise))
    low, high = np.maximum.accumulate(np.quantile(simulated, [0.025, 0.975], axis=1), axis=1)
    # The shape is itself an estimate, so the interval is never narrower than the plain one.
    margin = Z_95 * float(summary(np.abs(gaps + noise)).std())
    return Estimate(
        observed,
        max(min(float(np.interp(observed, high, sizes)), observed - margin), 0.0),
        max(float(np.interp(observed, low, sizes)), observed + margin),
    )
