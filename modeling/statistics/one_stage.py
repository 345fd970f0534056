"""Calibration across sites in one logistic model with random effects, so that every site counts.

A site with no events has no estimate of its own, yet it is evidence that risks are too high. The
fit is by penalised quasi-likelihood with Goldstein and Rasbash's second-order term: at each step
every site gives a working estimate, and those are pooled by REML.
"""

import numpy as np
from scipy.special import expit

from cohortwise.modeling.arrays import Floats, Ints
from cohortwise.modeling.statistics.clusters import dependence
from cohortwise.modeling.statistics.logistic import fit_logistic
from cohortwise.modeling.statistics.pooling import Pooled, pool, reml

_MOST_STEPS = 200
_EASY_STEPS = 5
_SETTLED = 5e-4
_MOST_BLUR = 2.0
_LEAST_VARIANCE = 1e-8
_LEAST_INFORMATION = 1e-9


def pooled_intercept(
    y: Floats, log_odds: Floats, site: Ints, patients: Ints | None
) -> Pooled | None:
    """Calibration in the large, with an intercept for each site."""
    return _pooled_last(y, np.ones((1, y.size)), log_odds, site, patients)


def pooled_slope(y: Floats, log_odds: Floats, site: Ints, patients: Ints | None) -> Pooled | None:
    """The slope, with an intercept and a slope for each site."""
    if (fit := fit_logistic(y, log_odds)) is None:
        return None
    # About this centre, a site's intercept says nothing of its slope.
    centred = log_odds + fit.covariance[0, 1] / fit.covariance[1, 1]
    return _pooled_last(y, np.array([np.ones(y.size), centred]), np.zeros(y.size), site, patients)


def _pooled_last(
    y: Floats, terms: Floats, offset: Floats, site: Ints, patients: Ints | None
) -> Pooled | None:
    """The last term's coefficient. `terms` has a row for each, the intercept first."""
    if (start := fit_logistic(y, terms[1:].T, offset)) is None:
        return None
    count = len(terms)
    mean, between = start.coefficients.copy(), np.full(count, 0.1)
    own = np.tile(mean, (site.max() + 1, 1))
    products = terms[:, None] * terms

    def by_site(values: Floats) -> Floats:
        sums = [np.bincount(site, row) for row in values.reshape(-1, y.size)]
        return np.array(sums, dtype=float).T.reshape(-1, *values.shape[:-1])

    for number in range(_MOST_STEPS):
        risk = expit(offset + np.einsum("ij,ji->j", terms, own[site]))
        effect = dependence((y - risk) * terms[-1], patients).design_effect
        weight = risk * (1 - risk) / effect
        information = by_site(products * weight) + _LEAST_INFORMATION * np.eye(count)
        uncertainty = np.linalg.inv(information + np.diag(1 / between))
        # Uncertainty in a site's effects raises its expected events, where events are rare.
        bend = terms * weight * (0.5 - risk)
        blur = np.einsum("ijn,nij->n", products, uncertainty[site])
        score = by_site(terms * (y - risk) / effect - bend * np.minimum(blur, _MOST_BLUR))
        # Steps shorten, since the variance between tiny sites can swing to zero and back.
        pace, unsure = 1 / (1 + number / _EASY_STEPS), np.empty(count)
        for term in range(count):
            precision = np.where(np.arange(count) == term, 0, 1 / between)
            inverse = np.linalg.inv(information + np.diag(precision))[:, term]
            values = own[:, term] + (inverse * (score - precision * (own - mean))).sum(axis=1)
            variances = inverse[:, term]
            found = max(reml(values, variances), _LEAST_VARIANCE)
            between[term] += pace * (found - between[term])
            weights = 1 / (variances + between[term])
            mean[term], unsure[term] = np.average(values, weights=weights), 2 / (weights @ weights)
        pull = (score - (own - mean) / between)[..., None]
        step = np.linalg.solve(information + np.diag(1 / between), pull)[..., 0]
        own += np.clip(step, -1, 1)
        if np.abs(step).max() < _SETTLED:
            break
    else:
        return None
    # Among small sites the mean moves with the variances between them, which are estimates too.
    reach = np.einsum("in,nij->jn", terms, (uncertainty / between)[site]) ** 2
    moves = [
        weights @ (inverse * by_site(bend * each)).sum(axis=1) / weights.sum() for each in reach
    ]
    return pool(values, np.sqrt(variances), added_variance=float(np.square(moves) @ unsure))
