"""Estimates with intervals, and the checks that every statistic makes of its input."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from cohortwise.common.errors import CohortwiseError
from cohortwise.modeling.arrays import Floats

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


def wald(estimate: float, se: float, low: float = -math.inf, high: float = math.inf) -> Estimate:
    ends = np.clip([estimate - Z_95 * se, estimate + Z_95 * se], low, high)
    return Estimate(float(estimate), float(ends[0]), float(ends[1]))


def standard_error(estimate: Estimate) -> float:
    """The standard error behind a symmetric interval."""
    return (estimate.ci_high - estimate.ci_low) / (2 * Z_95)


def wilson(successes: int, trials: int) -> Estimate:
    if trials == 0:
        return UNKNOWN
    centre = (successes + Z_95**2 / 2) / (trials + Z_95**2)
    half = Z_95 * math.sqrt(successes * (1 - successes / trials) + Z_95**2 / 4) / (trials + Z_95**2)
    return Estimate(successes / trials, max(centre - half, 0.0), min(centre + half, 1.0))


def percentile_interval(estimate: float, draws: ArrayLike) -> Estimate:
    low, high = np.quantile(np.asarray(draws, dtype=float), [0.025, 0.975])
    return Estimate(float(estimate), float(low), float(high))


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
            f"{'All' if y.sum() else 'None'} of the {y.size:,} patients had the event. Judging "
            "predictions needs patients with the event and patients without it."
        )
    return y, score


def outcomes_and_risks(outcome: ArrayLike, risk: ArrayLike) -> tuple[Floats, Floats]:
    y, risk = outcomes_and_scores(outcome, risk)
    if risk.min() < 0 or risk.max() > 1:
        raise CohortwiseError(
            f"Risks run from {risk.min():g} to {risk.max():g}. Give probabilities from 0 to 1."
        )
    return y, risk
