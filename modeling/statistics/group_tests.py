"""Tests between groups of patients."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats
from scipy.special import gammaln
from statsmodels.stats.diagnostic import lilliefors

from cohortwise.modeling.arrays import Floats

_MOST_TABLES = 200_000
_SIMULATED_TABLES = 20_000


@dataclass(frozen=True)
class GroupTest:
    name: str
    statistic: float
    p: float


def looks_normal(values: Floats) -> bool:
    """The Kolmogorov-Smirnov test at 0.05, with Lilliefors' allowance for a fitted mean and SD."""
    return bool(values.size >= 5 and np.ptp(values) > 0 and lilliefors(values)[1] >= 0.05)


def compare_means(groups: Sequence[Floats]) -> GroupTest:
    """With two groups, the statistic is that of the second against the first."""
    if len(groups) == 2:
        result = stats.ttest_ind(groups[1], groups[0], equal_var=False)
        return GroupTest("Welch's t-test", float(result.statistic), float(result.pvalue))
    result = stats.f_oneway(*groups, equal_var=False)
    return GroupTest("Welch's ANOVA", float(result.statistic), float(result.pvalue))


def compare_ranks(groups: Sequence[Floats]) -> GroupTest:
    """As in R, exact for two groups under 50 without ties. U is that of the second group."""
    if len(groups) > 2:
        result = stats.kruskal(*groups)
        return GroupTest("Kruskal-Wallis", float(result.statistic), float(result.pvalue))
    first, second = groups
    small = max(first.size, second.size) < 50
    exact = small and np.union1d(first, second).size == first.size + second.size
    result = stats.mannwhitneyu(second, first, method="exact" if exact else "asymptotic")
    return GroupTest("Mann-Whitney U", float(result.statistic), float(result.pvalue))


def compare_counts(counts: ArrayLike) -> GroupTest:
    """Pearson's chi-square test, or Fisher's where a cell expects fewer than five."""
    table = np.asarray(counts)
    rare = stats.contingency.expected_freq(table).min() < 5
    return fisher(table) if rare else chi_square(table)


def chi_square(counts: ArrayLike) -> GroupTest:
    result = stats.chi2_contingency(counts, correction=False)
    return GroupTest("Chi-square", float(result.statistic), float(result.pvalue))


def fisher(counts: ArrayLike) -> GroupTest:
    """Levels by groups. Exact where the tables can be listed, and else from seeded draws."""
    table = np.asarray(counts, dtype=int)
    levels, groups = np.sort(table.sum(axis=1)), table.sum(axis=0)
    observed = -gammaln(table + 1).sum() + 1e-7
    ranges = [min(int(level), int(groups.min())) + 1 for level in levels[:-1]]
    if groups.size == 2 and math.prod(ranges) <= _MOST_TABLES:
        free = np.indices(ranges).reshape(len(ranges), -1).T
        cells = np.column_stack([free, groups.min() - free.sum(axis=1)])
        cells = cells[(cells[:, -1] >= 0) & (cells[:, -1] <= levels[-1])]
        log_weights = -(gammaln(cells + 1) + gammaln(levels - cells + 1)).sum(axis=1)
        weights = np.exp(log_weights - log_weights.max())
        p = weights[log_weights <= observed].sum() / weights.sum()
        return GroupTest("Fisher's exact", math.nan, float(p))
    tables = stats.random_table(levels, groups, seed=0)
    draws = tables.rvs(max(min(_SIMULATED_TABLES, 2_000_000 // table.size), 1000))
    as_rare = (-gammaln(draws + 1).sum(axis=(1, 2)) <= observed).sum()
    return GroupTest("Fisher's, simulated", math.nan, float((as_rare + 1) / (len(draws) + 1)))
