"""The value at which a predictor's contribution changes sign."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.optimize import isotonic_regression

from cohortwise.modeling.arrays import Floats, Ints
from cohortwise.modeling.data.splitting import resample_patients
from cohortwise.modeling.privacy.patients import least_rows, without_extremes
from cohortwise.modeling.privacy.rounding import rounded_within
from cohortwise.modeling.statistics.discrimination import Curve
from cohortwise.modeling.statistics.estimates import UNKNOWN, Estimate

LEAST_PATIENTS = 30
LEAST_VALUES = 5

_MOST_GROUPS = 25
_NEGLIGIBLE = 0.1  # of the trend's greatest distance from zero
_LEAST_AGREEMENT = 0.8


@dataclass(frozen=True)
class Crossing:
    """Where a contribution changes sign.

    `rises`: above `value` the predictor adds to the risk; `falls`: it takes from it. For the other
    shapes `value` is unknown. It has no interval, as that would need the model refitted many times.
    `agreement` is the share of bootstrap samples with the same shape, and `trend` the mean
    contribution in groups of patients, for dependence plots. The trend leaves out the most extreme
    patients and is only drawn, since a group's exact mean can give one patient's value back.
    """

    column: str
    shape: Literal["rises", "falls", "none", "several", "unstable"]
    value: Estimate
    agreement: float
    trend: Curve


def find_crossing(
    column: str, values: Floats, contributions: Floats, patients: Ints, bootstraps: int, seed: int
) -> Crossing | None:
    """None where there are too few patients or distinct values to speak of a trend."""
    known = ~np.isnan(values)
    order = np.argsort(values[known], kind="stable")
    x, shap = values[known][order], contributions[known][order]
    patients = patients[known][order]
    if np.unique(patients).size < LEAST_PATIENTS or np.unique(x).size < LEAST_VALUES:
        return None
    fewest = 2 * least_rows(patients)
    groups = _trend(x, shap, fewest)
    shape, value = _read(*groups)
    random = np.random.default_rng(seed)
    samples = (resample_patients(patients, random) for _ in range(bootstraps))
    # Zero is the average patient's contribution, so it moves with each sample too.
    readings = [
        _read(*_trend(x[sample], shap[sample] - shap[sample].mean() + shap.mean(), fewest))
        for sample in samples
    ]
    agreement = sum(other == shape for other, _ in readings) / bootstraps
    low, high = without_extremes(x, patients)
    common = (x >= low) & (x <= high)
    centres, means = _trend(x[common], shap[common], fewest)
    curve = Curve(centres.tolist(), means.tolist())
    if shape in ("none", "several"):
        return Crossing(column, shape, UNKNOWN, agreement, curve)
    if agreement < _LEAST_AGREEMENT:
        return Crossing(column, "unstable", UNKNOWN, agreement, curve)
    value = _refined(value, groups[0], x, shap if shape == "rises" else -shap)
    value = rounded_within(value, (high - low or float(np.ptp(x))) / 10)
    return Crossing(column, shape, Estimate(value, math.nan, math.nan), agreement, curve)


def _refined(value: float, centres: Floats, x: Floats, rising: Floats) -> float:
    """The two groups around a crossing can be far apart, so the rows between them place it."""
    after = max(int(np.searchsorted(centres, value)), 1)
    between = (x >= centres[after - 1] - 1e-9) & (x <= centres[after] + 1e-9)
    values, which, sizes = np.unique(x[between], return_inverse=True, return_counts=True)
    if values.size < 2:
        return value
    means = isotonic_regression(np.bincount(which, rising[between]) / sizes, weights=sizes).x
    return float(np.interp(0, means, values)) if means[0] < 0 < means[-1] else value


def _trend(x: Floats, shap: Floats, fewest: int) -> tuple[Floats, Floats]:
    """Means in groups of about equal size, with equal values kept together. `x` is sorted."""
    groups = min(_MOST_GROUPS, x.size // fewest)
    cuts = x[np.arange(groups) * x.size // groups]
    starts = [0]
    for start in np.union1d(np.searchsorted(x, cuts), np.searchsorted(x, x[0], "right")):
        if min(start - starts[-1], x.size - start) >= fewest:
            starts.append(int(start))
    sizes = np.diff(starts, append=x.size)
    return np.add.reduceat(x, starts) / sizes, np.add.reduceat(shap, starts) / sizes


def _read(x: Floats, shap: Floats) -> tuple[Literal["rises", "falls", "none", "several"], float]:
    """Wobbles close to zero are not crossings, unless they are all that one side has."""
    clear = np.flatnonzero(np.abs(shap) > _NEGLIGIBLE * np.abs(shap).max())
    if np.unique(np.sign(shap[clear])).size < 2:
        clear = np.flatnonzero(shap)
    changes = np.flatnonzero(np.diff(np.sign(shap[clear])))
    if changes.size != 1:
        return "several" if changes.size else "none", math.nan
    before, after = clear[changes[0]], clear[changes[0] + 1]
    sides = [at for at in range(before, after) if (shap[at] > 0) != (shap[at + 1] > 0)]
    at = sides[len(sides) // 2]
    value = x[at] + (x[at + 1] - x[at]) * shap[at] / (shap[at] - shap[at + 1])
    return "rises" if shap[after] > 0 else "falls", float(value)
