"""Random-effects meta-analysis."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc, stdtrit

from cohortwise.common.errors import CohortwiseError
from cohortwise.modeling.arrays import Floats
from cohortwise.modeling.statistics.estimates import Estimate


@dataclass(frozen=True)
class Pooled:
    """A random-effects mean.

    `mean` has the Hartung-Knapp interval, which allows for few sites. `prediction` is where a new
    site is expected to fall (t on k - 2 degrees of freedom; NaN for two sites). `tau2` is on the
    scale of the analysis.
    """

    k: int
    mean: Estimate
    prediction: tuple[float, float]
    tau2: float
    i2_percent: float
    q: float
    q_p: float


def pool(
    estimates: ArrayLike,
    standard_errors: ArrayLike,
    back: Callable[[float], float] = float,
    added_variance: float = 0.0,
) -> Pooled:
    """Pool estimates by REML. `back` returns the mean and its intervals to their natural scale.

    `added_variance` is any uncertainty in the mean that the standard errors leave out.
    """
    values = np.asarray(estimates, dtype=float)
    variances = np.asarray(standard_errors, dtype=float) ** 2
    k = values.size
    if k < 2 or not (variances > 0).all():
        raise CohortwiseError("Pooling needs two or more estimates with positive standard errors.")
    fixed = 1 / variances
    q = float(fixed @ (values - np.average(values, weights=fixed)) ** 2)
    scale = float(fixed.sum() - fixed @ fixed / fixed.sum())
    tau2 = reml(values, variances)

    weights = 1 / (variances + tau2)
    mean, variance = float(np.average(values, weights=weights)), 1 / weights.sum()
    knapp_se = math.sqrt(variance * (weights @ (values - mean) ** 2) / (k - 1) + added_variance)

    def around(margin: float) -> Estimate:
        return Estimate(*(float(back(value)) for value in (mean, mean - margin, mean + margin)))

    return Pooled(
        k=k,
        mean=around(stdtrit(k - 1, 0.975) * knapp_se),
        prediction=around(
            stdtrit(k - 2, 0.975) * math.sqrt(tau2 + variance + added_variance)
        ).interval,
        tau2=tau2,
        i2_percent=100 * tau2 / (tau2 + (k - 1) / scale),
        q=q,
        q_p=float(chdtrc(k - 1, q)),
    )


def reml(values: Floats, variances: Floats) -> float:
    """The variance between sites."""
    from scipy.optimize import brentq  # slow to import

    def score(tau2: float) -> float:
        weights = 1 / (variances + tau2)
        residuals = values - np.average(values, weights=weights)
        return float(weights**2 @ (residuals**2 + 1 / weights.sum()) - weights.sum())

    if score(0) <= 0:
        return 0.0
    return float(brentq(score, 0, 10 * (np.ptp(values) ** 2 + variances.max()), xtol=1e-14))
