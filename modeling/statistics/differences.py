"""Standardised differences of a second group from a first."""

import math

import numpy as np
from numpy.typing import ArrayLike

from cohortwise.modeling.arrays import Floats


def difference_of_values(first: Floats, second: Floats) -> float:
    """The second mean minus the first, in units of the root of the two variances' mean."""
    if min(first.size, second.size) < 2:
        return math.nan
    gap = float(second.mean() - first.mean())
    return difference_of_moments(gap, (first.var(ddof=1) + second.var(ddof=1)) / 2)


def difference_of_counts(first: ArrayLike, second: ArrayLike) -> float:
    """Signed for two levels (the second's share); Yang and Dalton's distance for more."""
    counts = np.array([first, second], dtype=float)
    if not counts.sum(axis=1).all():
        return math.nan
    shares = (counts / counts.sum(axis=1, keepdims=True))[:, 1:]
    gap = shares[1] - shares[0]
    covariance = (np.diag(shares.sum(axis=0)) - shares.T @ shares) / 2
    if gap.size == 1:
        return difference_of_moments(float(gap[0]), covariance[0, 0])
    if not (counts[0] * counts[1]).any():
        return math.inf
    return math.sqrt(max(gap @ np.linalg.pinv(covariance) @ gap, 0)) if gap.size else 0.0


def difference_of_moments(gap: float, variance: float) -> float:
    if variance != 0:
        return gap / math.sqrt(variance)
    return math.copysign(math.inf, gap) if gap else 0.0
