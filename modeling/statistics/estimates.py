"""Estimates with intervals, and the checks that every statistic makes of its input."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, stdtr, stdtrit

from cohortwise.common.errors import CohortwiseError
from cohortwise.modeling.arrays import Floats
from cohortwise.modeling.privacy.patients import count

Z_95 = 1.959963984540054


@dataclass(frozen=True)
class Estimate:
    estimate: float
    ci_low: float
    ci_high: float

    @property
    def known(self) -> bool:
        return not math.isnan(self.estimate)

    @property
    def interval(self) -> tuple[float, float]:
        return self.ci_low, self.ci_high

    def __str__(self) -> str:
        if not self.known:
            return "not estimable"
        if math.isnan(self.ci_low):
            return f"{self.estimate:.3f}"
        return f"{self.estimate:.3f} ({self.ci_low:.3f} to {self.ci_high:.3f})"


UNKNOWN = Estimate(math.nan, math.nan, math.nan)


@dataclass(frozen=True)
class Dependence:
    """How many times clustering multiplies a variance, and the degrees of freedom of the result."""

    design_effect: float
    df: float

    @property
    def multiplier(self) -> float:
        """How many unclustered standard errors a 95% interval reaches on each side."""
        quantile = Z_95 if math.isinf(self.df) else float(stdtrit(self.df, 0.975))
        return quantile * math.sqrt(self.design_effect)

    def test(self, z: float) -> tuple[float, float]:
        """The statistic and its p, given the statistic that takes rows to be independent."""
        z = z / math.sqrt(self.design_effect) if self.design_effect else math.nan
        return z, normal_p(z) if math.isinf(self.df) else float(2 * stdtr(self.df, -abs(z)))


INDEPENDENT = Dependence(1.0, math.inf)


def point(estimate: float) -> Estimate:
    """An estimate for which no interval is valid."""
    return Estimate(float(estimate), math.nan, math.nan)


def wald(
    estimate: float,
    se: float,
    low: float = -math.inf,
    high: float = math.inf,
    dependence: Dependence = INDEPENDENT,
) -> Estimate:
    margin = dependence.multiplier * se
    ends = np.clip([estimate - margin, estimate + margin], low, high)
    return Estimate(float(estimate), float(ends[0]), float(ends[1]))


def wilson(successes: int, trials: int, dependence: Dependence = INDEPENDENT) -> Estimate:
    if trials == 0:
        return UNKNOWN
    z = dependence.multiplier
    centre = (successes + z**2 / 2) / (trials + z**2)
    half = z * math.sqrt(successes * (1 - successes / trials) + z**2 / 4) / (trials + z**2)
    return Estimate(successes / trials, max(centre - half, 0.0), min(centre + half, 1.0))


def normal_p(z: float) -> float:
    return float(2 * ndtr(-abs(z)))


def outcomes_and_scores(outcome: ArrayLike, score: ArrayLike) -> tuple[Floats, Floats]:
    """Both as floats, once it is certain that they pair up and that both outcomes occur."""
    y, score = np.asarray(outcome, dtype=float), np.asarray(score, dtype=float)
    if y.ndim != 1 or y.shape != score.shape:
        raise CohortwiseError(
            f"There are {y.size:,} outcomes and {score.size:,} predictions. Give one of each "
            "for every patient."
        )
    if not ((y == 0) | (y == 1)).all():
        raise CohortwiseError("Outcomes must be 0 or 1. Leave out patients with no outcome.")
    if not np.isfinite(score).all():
        raise CohortwiseError("Some predictions are missing or infinite. Leave out those patients.")
    if y.sum() in (0, y.size):
        raise CohortwiseError(
            f"{'All' if y.sum() else 'None'} of the {count(y.size)} patients had the event. "
            "Judging predictions needs patients with the event and patients without it."
        )
    return y, score


def outcomes_and_risks(outcome: ArrayLike, risk: ArrayLike) -> tuple[Floats, Floats]:
    y, risk = outcomes_and_scores(outcome, risk)
    if risk.min() < 0 or risk.max() > 1:
        raise CohortwiseError(
            f"Risks run from {risk.min():g} to {risk.max():g}. Give probabilities from 0 to 1."
        )
    return y, risk
