"""Whether risks match observed rates: regression on log odds, tests and binned summaries."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import chdtrc, logit

from cohortwise.modeling.arrays import Floats
from cohortwise.modeling.statistics.estimates import (
    UNKNOWN,
    Estimate,
    normal_p,
    outcomes_and_risks,
    wald,
    wilson,
)
from cohortwise.modeling.statistics.logistic import fit_logistic

_NEAREST_EDGE = 1e-15


@dataclass(frozen=True)
class HosmerLemeshow:
    """`p` has groups - 2 degrees of freedom, as the papers report it. `p_external` has one for
    each group, which is right when the risks were not fitted to these patients."""

    statistic: float
    groups: int
    p: float
    p_external: float


@dataclass(frozen=True)
class Spiegelhalter:
    z: float
    p: float


@dataclass(frozen=True)
class CalibrationBin:
    n: int
    events: int
    predicted: float
    observed: Estimate


def edge_for(risk: Floats) -> float:
    """How far inside 0 and 1 risks must be held to have log odds.

    Exact zeros and ones move in by half a patient, or less if another risk lies nearer, so the
    order is kept and no single patient decides the slope.
    """
    distance = np.minimum(risk, 1 - risk)
    if distance.all():
        return _NEAREST_EDGE
    return max(float(distance[distance > 0].min(initial=1 / risk.size)) / 2, _NEAREST_EDGE)


def log_odds(risk: Floats, edge: float | None = None) -> Floats:
    edge = edge_for(risk) if edge is None else edge
    return np.asarray(logit(np.clip(risk, edge, 1 - edge)))


def calibration_in_the_large(outcome: ArrayLike, risk: ArrayLike) -> Estimate:
    """The intercept with the slope held at 1. Below zero, risks are too high on average."""
    y, risk = outcomes_and_risks(outcome, risk)
    fit = fit_logistic(y, offset=log_odds(risk))
    return fit.estimates()[0] if fit else UNKNOWN


def calibration_line(outcome: ArrayLike, risk: ArrayLike) -> tuple[Estimate, Estimate]:
    """Intercept and slope of one fit of the outcome on the log odds of the risk."""
    y, risk = outcomes_and_risks(outcome, risk)
    fit = fit_logistic(y, log_odds(risk))
    intercept, slope = fit.estimates() if fit else (UNKNOWN, UNKNOWN)
    return intercept, slope


def brier(outcome: ArrayLike, risk: ArrayLike) -> Estimate:
    y, risk = outcomes_and_risks(outcome, risk)
    errors = (y - risk) ** 2
    return wald(errors.mean(), errors.std(ddof=1) / math.sqrt(y.size), low=0, high=1)


def expected_over_observed(outcome: ArrayLike, risk: ArrayLike) -> Estimate:
    """The interval is the delta method's, on the log scale."""
    y, risk = outcomes_and_risks(outcome, risk)
    if not risk.any():
        return Estimate(0.0, math.nan, math.nan)
    ratio = float(risk.sum() / y.sum())
    se = float(np.linalg.norm(risk / risk.sum() - y / y.sum()))
    return Estimate(ratio, *map(math.exp, wald(math.log(ratio), se).interval))


def spiegelhalter(outcome: ArrayLike, risk: ArrayLike) -> Spiegelhalter:
    y, risk = outcomes_and_risks(outcome, risk)
    variance = (1 - 2 * risk) ** 2 @ (risk * (1 - risk))
    z = float((y - risk) @ (1 - 2 * risk) / math.sqrt(variance)) if variance else math.nan
    return Spiegelhalter(z, normal_p(z))


def calibration_bins(outcome: ArrayLike, risk: ArrayLike, groups: int = 10) -> list[CalibrationBin]:
    """Groups between quantiles of risk. Equal risks stay together, so there may be fewer."""
    y, risk = outcomes_and_risks(outcome, risk)
    breaks = np.unique(np.quantile(risk, np.arange(groups + 1) / groups))
    return _bins(y, risk, np.searchsorted(breaks[1:-1], risk))


def hosmer_lemeshow(outcome: ArrayLike, risk: ArrayLike) -> HosmerLemeshow:
    bins = calibration_bins(outcome, risk)
    statistic = 0.0
    for group in bins:
        excess = group.events - group.n * group.predicted
        variance = group.n * group.predicted * (1 - group.predicted)
        if excess:
            statistic += excess**2 / variance if variance else math.inf
    p = float(chdtrc(len(bins) - 2, statistic)) if len(bins) > 2 else math.nan
    return HosmerLemeshow(statistic, len(bins), p, float(chdtrc(len(bins), statistic)))


def binned_ici(outcome: ArrayLike, risk: ArrayLike) -> float:
    """The CABG paper's index: the mean absolute gap over 20 groups, here of equal size."""
    bins = calibration_bins(outcome, risk, groups=20)
    gaps = [abs(group.observed.estimate - group.predicted) for group in bins]
    return float(np.average(gaps, weights=[group.n for group in bins]))


def _bins(y: Floats, risk: Floats, group: NDArray[np.intp]) -> list[CalibrationBin]:
    sums = zip(np.bincount(group), np.bincount(group, y), np.bincount(group, risk), strict=True)
    return [
        CalibrationBin(int(n), int(events), float(expected / n), wilson(int(events), int(n)))
        for n, events, expected in sums
        if n
    ]
