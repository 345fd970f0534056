"""Unpenalised logistic regression with standard errors, light enough to fit thousands of times."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from cohortwise.modeling.arrays import Floats
from cohortwise.modeling.statistics.estimates import Estimate, wald

_MOST_STEPS = 60
_LONGEST_STEP = 10.0  # in log odds, for any one patient


@dataclass(frozen=True)
class LogisticFit:
    """The intercept comes first."""

    coefficients: Floats
    covariance: Floats

    @property
    def standard_errors(self) -> Floats:
        return np.sqrt(np.diag(self.covariance))

    def estimates(self) -> list[Estimate]:
        return [wald(*pair) for pair in zip(self.coefficients, self.standard_errors, strict=True)]


def fit_logistic(
    outcome: ArrayLike, predictors: ArrayLike | None = None, offset: ArrayLike = 0.0
) -> LogisticFit | None:
    """Maximum likelihood, or None where it has no finite, unique answer.

    That is so when predictors are constant or collinear, or separate the outcomes.
    """
    y, offset = np.asarray(outcome, dtype=float), np.asarray(offset, dtype=float)
    columns = [] if predictors is None else [np.asarray(predictors, dtype=float)]
    design = np.column_stack([np.ones(y.size), *columns])
    scale = np.abs(design).max(axis=0)
    if not scale.all():
        return None
    design /= scale
    if np.linalg.matrix_rank(design.T @ design, rtol=1e-13) < design.shape[1]:
        return None

    def loss(log_odds: Floats) -> float:
        return float(np.logaddexp(0, log_odds).sum() - y @ log_odds)

    coefficients, log_odds = np.zeros(design.shape[1]), offset + np.zeros(y.size)
    current = loss(log_odds)
    for _ in range(_MOST_STEPS):
        risk, rest = expit(log_odds), expit(-log_odds)
        try:
            covariance = np.linalg.inv((design.T * (risk * rest)) @ design)
        except np.linalg.LinAlgError:
            return None
        step = covariance @ (design.T @ (y * rest - (1 - y) * risk))
        change = design @ step
        longest = np.abs(change).max()
        if longest < 1e-8:
            if (np.diag(covariance) <= 0).any() or covariance.max() > 1e12:
                return None
            return LogisticFit((coefficients + step) / scale, covariance / np.outer(scale, scale))
        length = min(1.0, _LONGEST_STEP / longest)
        while (trial := loss(log_odds + length * change)) > current * (1 + 1e-12) + 1e-12:
            length /= 2
        coefficients, log_odds = coefficients + length * step, log_odds + length * change
        current = trial
    return None
