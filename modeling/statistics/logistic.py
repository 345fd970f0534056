"""Unpenalised logistic regression with standard errors, light enough to fit thousands of times."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from cohortwise.modeling.arrays import Floats, Ints
from cohortwise.modeling.statistics.clusters import dependence
from cohortwise.modeling.statistics.estimates import Estimate, wald

_MOST_STEPS = 60
_LONGEST_STEP = 10.0  # in log odds, for any one patient


@dataclass(frozen=True)
class Regression:
    """Coefficients with their covariance, each row's part in the gradient, and minus the log
    likelihood."""

    coefficients: Floats
    covariance: Floats
    scores: Floats
    loss: float

    @property
    def standard_errors(self) -> Floats:
        return np.sqrt(np.diag(self.covariance))

    @property
    def influences(self) -> Floats:
        """Each row's part in the error of each coefficient."""
        return np.asarray(self.scores @ self.covariance)

    def clustered_covariance(self, clusters: Ints) -> Floats:
        """The sandwich over clusters, numbered from 0, with the usual small-sample factor."""
        totals = np.column_stack([np.bincount(clusters, each) for each in self.influences.T])
        (rows, terms), count = self.scores.shape, len(totals)
        factor = count / (count - 1) * (rows - 1) / max(rows - terms, 1)
        return np.asarray(factor * totals.T @ totals)

    def estimates(self, clusters: Ints | None = None) -> list[Estimate]:
        terms = zip(self.coefficients, self.standard_errors, self.influences.T, strict=True)
        return [wald(value, se, dependence=dependence(own, clusters)) for value, se, own in terms]


def fit_logistic(
    outcome: ArrayLike,
    predictors: ArrayLike | None = None,
    offset: ArrayLike = 0.0,
    ridge: float = 0.0,
) -> Regression | None:
    """Maximum likelihood with the intercept first, or None where it has no finite, unique answer.

    That is so when predictors are constant or collinear, or separate the outcomes. A slight `ridge`
    gives those terms a huge variance instead, so that the others can still be estimated.
    """
    y, offset = np.asarray(outcome, dtype=float), np.asarray(offset, dtype=float)
    columns = [] if predictors is None else [np.asarray(predictors, dtype=float)]
    design = np.column_stack([np.ones(y.size), *columns])
    scale = np.abs(design).max(axis=0)
    scale[scale == 0] = 1
    design /= scale
    penalty = ridge * np.eye(design.shape[1])
    if not ridge and np.linalg.matrix_rank(design.T @ design, rtol=1e-13) < design.shape[1]:
        return None

    def loss(log_odds: Floats, at: Floats) -> float:
        return float(np.logaddexp(0, log_odds).sum() - y @ log_odds + ridge * at @ at / 2)

    coefficients, log_odds = np.zeros(design.shape[1]), offset + np.zeros(y.size)
    current = loss(log_odds, coefficients)
    for _ in range(_MOST_STEPS):
        risk, rest = expit(log_odds), expit(-log_odds)
        try:
            covariance = np.linalg.inv((design.T * (risk * rest)) @ design + penalty)
        except np.linalg.LinAlgError:
            return None
        step = covariance @ (design.T @ (y * rest - (1 - y) * risk) - ridge * coefficients)
        change = design @ step
        longest = np.abs(change).max()
        if longest < 1e-8:
            if (np.diag(covariance) <= 0).any() or covariance.max() > 1e12:
                return None
            found = (coefficients + step) / scale, covariance / np.outer(scale, scale)
            scores = design * scale * (y - expit(log_odds + change))[:, None]
            return Regression(*found, scores, current)
        length = min(1.0, _LONGEST_STEP / longest)
        limit = current * (1 + 1e-12) + 1e-12
        while (trial := loss(log_odds + length * change, coefficients + length * step)) > limit:
            length /= 2
        coefficients, log_odds = coefficients + length * step, log_odds + length * change
        current = trial
    return None
