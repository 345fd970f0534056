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
_SETTLED = 1e-5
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
    mean, between = start.coefficients.copy(), np.ones(count)
    own = np.tile(mean, (site.max() + 1, 1))
    products = terms[:, None] * terms

    def by_site(values: Floats) -> Floats:
        sums = [np.bincount(site, row) for row in values.reshape(-1, y.size)]
        return np.transpose(sums).reshape(-1, *values.shape[:-1])

    for _ in range(_MOST_STEPS):
        risk = expit(offset + np.einsum("ij,ji->j", terms, own[site]))
        effect = dependence((y - risk) * terms[-1], patients).design_effect
        weight = risk * (1 - risk)
        information = by_site(products * weight) / effect + _LEAST_INFORMATION * np.eye(count)
        uncertainty = np.linalg.inv(information + np.diag(1 / between))
        blur = np.einsum("ijn,nij->n", products, uncertainty[site])
        score = by_site(terms * (y - risk - weight * (0.5 - risk) * np.minimum(blur, 2))) / effect
        for term in range(count):
            precision = np.where(np.arange(count) == term, 0, 1 / between)
            inverse = np.linalg.inv(information + np.diag(precision))[:, term]
            values = own[:, term] + (inverse * (score - precision * (own - mean))).sum(axis=1)
            variances = inverse[:, term]
            between[term] = max(reml(values, variances), _LEAST_VARIANCE)
            mean[term] = np.average(values, weights=1 / (variances + between[term]))
        pull = (score - (own - mean) / between)[..., None]
        step = np.linalg.solve(information + np.diag(1 / between), pull)[..., 0]
        if np.abs(step).max() < _SETTLED:
            return pool(values, np.sqrt(variances))
        own += np.clip(step, -1, 1)
    return None
