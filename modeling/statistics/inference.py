"""Rubin's rules, and p-values adjusted for many comparisons."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc, fdtrc, stdtr, stdtrit
from statsmodels.stats.multitest import multipletests

from cohortwise.modeling.arrays import Floats
from cohortwise.modeling.statistics.estimates import Estimate


@dataclass(frozen=True)
class RubinPooled:
    estimate: Estimate
    se: float
    p: float
    df: float
    within: float
    between: float
    missing_information: float


def rubin(
    estimates: ArrayLike, standard_errors: ArrayLike, df_complete: float = math.inf
) -> RubinPooled:
    """Pool one quantity over imputations, with Barnard and Rubin's degrees of freedom.

    `df_complete` is rows minus coefficients; infinity gives Rubin's formula of 1987.
    """
    values = np.asarray(estimates, dtype=float)
    m, mean = values.size, float(values.mean())
    within = float(np.mean(np.asarray(standard_errors, dtype=float) ** 2))
    between = float(values.var(ddof=1)) if m > 1 else 0.0
    total = within + (1 + 1 / m) * between
    share = 1 - within / total
    inverse_df = share**2 / max(m - 1, 1)
    if m == 1:
        inverse_df = 1 / df_complete
    elif math.isfinite(df_complete):
        inverse_df += (df_complete + 3) / ((df_complete + 1) * df_complete * (1 - share))
    df, se = 1 / inverse_df if inverse_df else math.inf, math.sqrt(total)
    margin = float(stdtrit(df, 0.975)) * se
    increase = total / within - 1
    return RubinPooled(
        estimate=Estimate(mean, mean - margin, mean + margin),
        se=se,
        p=float(2 * stdtr(df, -abs(mean) / se)),
        df=df,
        within=within,
        between=between,
        missing_information=(increase + 2 / (df + 3)) / (increase + 1),
    )


@dataclass(frozen=True)
class JointTest:
    chi_square: float
    df: int
    p: float


def joint_test(estimates: Floats, covariances: Floats, df_complete: float = math.inf) -> JointTest:
    """Wald's test that several terms are 0. Over imputations it is Li, Raghunathan and Rubin's.

    As in Hotelling's test, each further term costs a degree of freedom, which a few sites feel.
    """
    (m, k), mean = estimates.shape, estimates.mean(axis=0)
    if df_complete <= k - 1:
        return JointTest(math.nan, k, math.nan)
    precision, inverse_df = np.linalg.inv(covariances.mean(axis=0)), 1 / (df_complete - k + 1)
    spread = estimates - mean
    increase = (1 + 1 / m) * np.sum(spread @ precision * spread) / max(m - 1, 1) / k
    if increase > 0:
        t = k * (m - 1)
        many = 4 + (t - 4) * (1 + (1 - 2 / t) / increase) ** 2
        inverse_df += 1 / (many if t > 4 else t * (1 + 1 / k) * (1 + 1 / increase) ** 2 / 2)
    statistic = float(mean @ precision @ mean / (1 + increase))
    f = statistic / k * (1 - (k - 1) / df_complete)
    p = fdtrc(k, 1 / inverse_df, f) if inverse_df > 1e-9 else chdtrc(k, statistic)
    return JointTest(statistic, k, float(p))


def adjust_p(p: ArrayLike, method: Literal["bonferroni", "bh"]) -> Floats:
    """A NaN stays NaN and does not count as a comparison."""
    adjusted = np.array(p, dtype=float)
    known = ~np.isnan(adjusted)
    if known.any():
        name = "fdr_bh" if method == "bh" else method
        adjusted[known] = multipletests(adjusted[known], method=name)[1]
    return adjusted
