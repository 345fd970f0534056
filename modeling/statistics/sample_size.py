"""Riley's minimum sample size for developing a model of a binary outcome."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import logit, ndtri

from cohortwise.common.errors import CohortwiseError

_SHRINKAGE = 0.9


@dataclass(frozen=True)
class SampleSize:
    """Riley's minimum.

    `n` is the largest of what three aims need: little shrinkage, optimism of at most 0.05 in
    Nagelkerke's R², and the overall risk within 0.05.
    """

    n: int
    events: float
    events_per_parameter: float
    for_shrinkage: int
    for_optimism: int
    for_overall_risk: int
    parameters: int
    cox_snell_r2: float
    max_r2: float


def minimum_sample_size(
    parameters: int, prevalence: float, cox_snell_r2: float | None = None
) -> SampleSize:
    """Without an expected R², 15% of its maximum is assumed, as Riley and colleagues advise."""
    if parameters < 1 or not 0 < prevalence < 1:
        raise CohortwiseError("A sample size needs a parameter and a prevalence between 0 and 1.")
    max_r2 = 1 - math.exp(-2 * _entropy(prevalence))
    r2 = 0.15 * max_r2 if cox_snell_r2 is None else cox_snell_r2
    if not 0 < r2 <= max_r2:
        raise CohortwiseError(f"At this prevalence, Cox-Snell R² lies between 0 and {max_r2:.3f}.")

    def needed(factor: float) -> int:
        return math.ceil(parameters / ((factor - 1) * math.log(1 - r2 / factor)))

    sizes = (
        needed(_SHRINKAGE),
        needed(r2 / (r2 + 0.05 * max_r2)),
        math.ceil((1.96 / 0.05) ** 2 * prevalence * (1 - prevalence)),
    )
    events = max(sizes) * prevalence
    return SampleSize(max(sizes), events, events / parameters, *sizes, parameters, r2, max_r2)


def r2_from_auc(auc: float, prevalence: float) -> float:
    """The Cox-Snell R² of a score that is normal, with one variance, in both outcome groups."""
    gap = math.sqrt(2) * ndtri(min(auc, 0.9999))
    nodes, weights = np.polynomial.hermite_e.hermegauss(64)
    among_others = logit(prevalence) + gap * nodes - gap**2 / 2
    losses = prevalence * np.logaddexp(0, -(among_others + gap**2))
    losses += (1 - prevalence) * np.logaddexp(0, among_others)
    return 1 - math.exp(-2 * (_entropy(prevalence) - np.average(losses, weights=weights)))


def _entropy(prevalence: float) -> float:
    return -prevalence * math.log(prevalence) - (1 - prevalence) * math.log(1 - prevalence)
