"""Calibration at the horizon, on the scale of log cumulative hazard: log(-log(1 - risk))."""

import math
from collections.abc import Sequence

import numpy as np

from cohortwise.modeling.arrays import Floats, Ints
from cohortwise.modeling.statistics.calibration import log_hazard
from cohortwise.modeling.statistics.estimates import UNKNOWN, Z_95, Estimate
from cohortwise.modeling.statistics.pooling import Pooled, pool
from cohortwise.modeling.statistics.survival.censoring import Censoring, estimate_of
from cohortwise.modeling.statistics.survival.cox import RiskSets, fit_cox

_MOST_STEPS = 100
_EVENTS_TO_POOL, _SHARE_TO_POOL = 10, 0.8


def calibration_in_the_large(follow_up: Censoring, risk: Floats, clusters: Ints | None) -> Estimate:
    """The shift of the baseline that makes the mean risk the observed one."""
    found = _matched(follow_up, np.ones((len(risk), 1)), log_hazard(risk))
    return estimate_of(found[0][0], found[1][:, 0], clusters) if found else UNKNOWN


def calibration_line(
    follow_up: Censoring, risk: Floats, clusters: Ints | None
) -> tuple[Estimate, Estimate]:
    """Intercept and slope. The slope is a Cox coefficient (McLernon et al., 2023) or, where an
    event competes, that of a regression of the incidence itself (van Geloven et al., 2022)."""
    x, ones = log_hazard(risk)[:, None], np.ones((len(risk), 1))
    if np.ptp(x) < 1e-9:
        return UNKNOWN, UNKNOWN
    if follow_up.competing.any():
        if not (found := _matched(follow_up, np.hstack([ones, x]), np.zeros(len(x)))):
            return UNKNOWN, UNKNOWN
        intercept, slope = (estimate_of(found[0][k], found[1][:, k], clusters) for k in (0, 1))
        return intercept, slope
    fit = fit_cox(RiskSets(follow_up.time, follow_up.event), x)
    if not fit or not (found := _matched(follow_up, ones, x @ fit.coefficients)):
        return UNKNOWN, UNKNOWN
    (level,), own, rise = found
    # An error in the slope moves the intercept that goes with it.
    influence = own[:, 0] - np.average(x[:, 0], weights=rise) * fit.influences[:, 0]
    return estimate_of(level, influence, clusters), fit.estimates(clusters)[0]


def expected_over_observed(follow_up: Censoring, risk: Floats, clusters: Ints | None) -> Estimate:
    values = follow_up.pseudo_values()
    ratio = float(risk.sum() / values.sum())
    if not ratio:
        return Estimate(0.0, math.nan, math.nan)
    found = estimate_of(math.log(ratio), risk / risk.sum() - values / values.sum(), clusters)
    return Estimate(ratio, *map(math.exp, found.interval))


def brier(follow_up: Censoring, risk: Floats, clusters: Ints | None) -> Estimate:
    errors = follow_up.influence(follow_up.weights * (follow_up.event - risk) ** 2)
    return estimate_of(float(errors.mean()), (errors - errors.mean()) / len(risk), clusters)


def pooled_calibration(
    sites: Sequence[tuple[Censoring, Floats, Ints | None]],
) -> tuple[Pooled | None, Pooled | None]:
    """Calibration in the large, and the slope, from each site's own estimate.

    A site with few events has none. Leaving many such out would leave the sites with high risks.
    """
    enough = [
        site for site in sites if site[0].is_reached and site[0].event.sum() >= _EVENTS_TO_POOL
    ]

    def pooled(estimates: list[Estimate]) -> Pooled | None:
        errors = np.array([each.ci_high - each.ci_low for each in estimates]) / (2 * Z_95)
        kept = np.flatnonzero(errors > 0)
        rows = sum(len(enough[at][1]) for at in kept)
        if len(kept) < 2 or rows < _SHARE_TO_POOL * sum(len(risk) for _, risk, _ in sites):
            return None
        return pool([estimates[at].estimate for at in kept], errors[kept])

    levels = [calibration_in_the_large(*site) for site in enough]
    return pooled(levels), pooled([calibration_line(*site)[1] for site in enough])


def _matched(
    follow_up: Censoring, terms: Floats, offset: Floats
) -> tuple[Floats, Floats, Floats] | None:
    """The coefficients at which risks and weighted events agree along each term; each row's
    influence on them; and how fast its risk rises with its log hazard."""
    events = terms * (follow_up.weights * follow_up.event)[:, None]
    coefficients = np.zeros(terms.shape[1])
    for _ in range(_MOST_STEPS):
        hazard = np.exp(np.minimum(offset + terms @ coefficients, 50))
        expected, rise = terms * -np.expm1(-hazard)[:, None], hazard * np.exp(-hazard)
        information = (terms.T * rise) @ terms
        if np.linalg.eigvalsh(information)[0] < 1e-10:
            return None
        step = np.linalg.solve(information, (events - expected).sum(axis=0))
        if (longest := float(np.abs(terms @ step).mean())) < 1e-9:
            parts = np.column_stack([follow_up.influence(each) for each in events.T]) - expected
            return coefficients, parts @ np.linalg.inv(information), rise
        coefficients += step / max(longest, 1)
    return None
