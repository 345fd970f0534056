"""Whether risks match observed rates: regression on log odds, tests and binned summaries.

`clusters` are as `clusters_of` gives them.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc, logit

from cohortwise.modeling.arrays import Floats, Ints, Mask
from cohortwise.modeling.privacy.limit import min_count
from cohortwise.modeling.statistics.clusters import (
    among,
    cluster_totals,
    counts_of,
    dependence,
    rarer,
)
from cohortwise.modeling.statistics.estimates import (
    UNKNOWN,
    Estimate,
    outcomes_and_risks,
    point,
    wald,
)
from cohortwise.modeling.statistics.logistic import fit_logistic

_NEAREST_EDGE = 1e-15


@dataclass(frozen=True)
class HosmerLemeshow:
    """The test over tenths of risk.

    `p`, also named `p_external`, has a degree of freedom for each group. `p_fitted` has two fewer,
    which is right only for a logistic regression's risks in the rows that fitted it.
    """

    statistic: float
    groups: int
    p: float
    p_external: float
    p_fitted: float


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


def log_hazard(risk: Floats, edge: float | None = None) -> Floats:
    """The log of the cumulative hazard, which is to a Cox model what log odds are to a logistic."""
    edge = edge_for(risk) if edge is None else edge
    return np.asarray(np.log(-np.log1p(-np.clip(risk, edge, 1 - edge))))


def risk_from_log_hazard(value: Floats) -> Floats:
    return np.asarray(-np.expm1(-np.exp(np.minimum(value, 50))))


def calibration_in_the_large(
    outcome: ArrayLike, risk: ArrayLike, clusters: Ints | None = None
) -> Estimate:
    """The intercept with the slope held at 1. Below zero, risks are too high on average."""
    y, risk = outcomes_and_risks(outcome, risk)
    return _coefficients(y, np.empty((y.size, 0)), log_odds(risk), clusters)[0]


def calibration_line(
    outcome: ArrayLike, risk: ArrayLike, clusters: Ints | None = None
) -> tuple[Estimate, Estimate]:
    """Intercept and slope of one fit of the outcome on the log odds of the risk."""
    y, risk = outcomes_and_risks(outcome, risk)
    intercept, slope = _coefficients(y, log_odds(risk)[:, None], 0.0, clusters)
    return intercept, slope


def _coefficients(
    y: Floats, x: Floats, offset: Floats | float, clusters: Ints | None
) -> list[Estimate]:
    if (fit := fit_logistic(y, x, offset)) is None:
        return [UNKNOWN] * (x.shape[1] + 1)
    return fit.estimates(clusters)


def brier(outcome: ArrayLike, risk: ArrayLike, clusters: Ints | None = None) -> Estimate:
    y, risk = outcomes_and_risks(outcome, risk)
    errors = (y - risk) ** 2
    se = errors.std(ddof=1) / math.sqrt(y.size)
    return wald(errors.mean(), se, 0, 1, dependence(errors, clusters))


def expected_over_observed(
    outcome: ArrayLike, risk: ArrayLike, clusters: Ints | None = None
) -> Estimate:
    """The interval is the delta method's, on the log scale."""
    y, risk = outcomes_and_risks(outcome, risk)
    if not risk.any():
        return point(0.0)
    ratio, influence = float(risk.sum() / y.sum()), risk / risk.sum() - y / y.sum()
    se, found = float(np.linalg.norm(influence)), dependence(influence, clusters)
    return Estimate(ratio, *map(math.exp, wald(math.log(ratio), se, dependence=found).interval))


def spiegelhalter(
    outcome: ArrayLike, risk: ArrayLike, clusters: Ints | None = None
) -> Spiegelhalter:
    y, risk = outcomes_and_risks(outcome, risk)
    variance, terms = (1 - 2 * risk) ** 2 @ (risk * (1 - risk)), (y - risk) * (1 - 2 * risk)
    z = float(terms.sum() / math.sqrt(variance)) if variance else math.nan
    return Spiegelhalter(*dependence(terms, clusters).test(z))


def risk_groups(risk: Floats, groups: int = 10) -> Ints:
    """Each row's group between quantiles of risk. Equal risks stay together."""
    breaks = np.unique(np.quantile(risk, np.arange(groups + 1) / groups))
    group = np.searchsorted(breaks[1:-1], risk)
    return (np.cumsum(np.bincount(group) > 0) - 1)[group]


def calibration_bins(
    y: Floats,
    risk: Floats,
    patients: Ints | None,
    known: Mask,
    observed: Callable[[Mask], Estimate],
) -> list[CalibrationBin]:
    """Tenths of risk, joined to their neighbours until each has enough of both outcomes `known`."""
    group = risk_groups(risk)

    def counted(rows: Mask) -> tuple[int, int]:
        return counts_of(y[rows], among(patients, rows))

    starts = [0]
    for start in range(1, group.max() + 1):
        below, above = (group >= starts[-1]) & (group < start), group >= start
        if min(rarer(*counted(below & known)), rarer(*counted(above & known))) >= min_count():
            starts.append(start)
    joined, bins = np.searchsorted(starts, group, "right") - 1, []
    for rows in (joined == each for each in range(len(starts))):
        bins.append(CalibrationBin(*counted(rows), float(risk[rows].mean()), observed(rows)))
    return bins


def hosmer_lemeshow(
    outcome: ArrayLike, risk: ArrayLike, clusters: Ints | None = None
) -> HosmerLemeshow:
    y, risk = outcomes_and_risks(outcome, risk)
    group = risk_groups(risk)
    sizes, events, expected = (np.bincount(group, weights) for weights in (None, y, risk))
    variances, statistic = expected * (1 - expected / sizes), 0.0
    for excess, variance in zip((events - expected).tolist(), variances.tolist(), strict=True):
        if excess:
            statistic += excess**2 / variance if variance else math.inf
    p = fitted = math.nan
    # Groups that expect almost no events give the statistic a longer tail than the chi-square's.
    if (1 / np.maximum(variances, 1e-9)).mean() <= 1:
        if clusters is None:
            p, fitted = chdtrc([sizes.size, max(sizes.size - 2, 0) or math.nan], statistic).tolist()
        else:
            residuals = y - risk - ((events - expected) / sizes)[group]
            p = _rao_scott(statistic, residuals, group, clusters)
    return HosmerLemeshow(statistic, sizes.size, p, p, fitted)


def _rao_scott(statistic: float, residuals: Floats, group: Ints, clusters: Ints) -> float:
    """The p of a sum of squares over groups, by the second-order correction for clustering."""
    norms = np.sqrt(np.bincount(group, residuals**2))
    if norms.min() < 1e-9:
        return math.nan
    scaled = residuals / norms[group]
    totals = np.array([cluster_totals(scaled * (group == g), clusters) for g in range(norms.size)])
    effects = totals @ totals.T
    trace, squares = float(np.trace(effects)), float((effects**2).sum())
    return float(chdtrc(trace**2 / squares, statistic * trace / squares)) if squares else math.nan


def binned_ici(outcome: ArrayLike, risk: ArrayLike) -> float:
    """The CABG paper's index: the mean absolute gap over 20 groups, here of equal size."""
    y, risk = outcomes_and_risks(outcome, risk)
    return float(np.abs(np.bincount(risk_groups(risk, 20), y - risk)).sum() / y.size)
