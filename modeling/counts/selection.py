"""Selection by the ANOVA F test, and pruning of correlated features."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import betaln
from sklearn.feature_selection import f_classif, f_regression

from cohortwise.modeling.arrays import Floats
from cohortwise.modeling.selection.redundancy import prune

SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class FTest:
    """It has no P, which would be far too small: a region's rows are not independent."""

    f: float
    score: float  # -log10 p, over the largest among the features


@dataclass(frozen=True)
class Screened:
    feature: str
    occurrence: FTest
    count: FTest
    significant: bool
    pruned_for: str | None  # the stronger feature that it is correlated with


@dataclass(frozen=True)
class Selection:
    selected: list[str]
    screened: list[Screened]  # the strongest first
    correlations: dict[str, dict[str, float]]  # Pearson's, among the significant features


def select_features(
    features: pd.DataFrame, count: Floats, threshold: int, max_correlation: float, fallback: str
) -> Selection:
    """Keep what is significant for occurrence or for the count, or `fallback` if nothing is."""
    features = features.loc[:, features.nunique() > 1]
    scaled = (features - features.mean()) / features.std()
    tests = f_classif(scaled, count > threshold), f_regression(scaled, count)
    of_occurrence, of_count = (_tests(features, f, p) for f, p in tests)
    passed = features.columns[np.fmin(*(p for _, p in tests)) < SIGNIFICANCE]
    ranked = sorted(
        features.columns,
        key=lambda name: (-round(of_occurrence[name].score + of_count[name].score, 9), name),
    )
    significant = [n for n in ranked if n in passed]
    correlations = features[significant].corr()
    pruned = prune(correlations.to_numpy(), range(len(significant)), max_correlation)
    pruned_for = {significant[dropped]: significant[kept] for dropped, kept, _ in pruned}
    return Selection(
        selected=[name for name in significant if name not in pruned_for] or [fallback],
        screened=[
            Screened(n, of_occurrence[n], of_count[n], n in significant, pruned_for.get(n))
            for n in ranked
        ],
        correlations={
            name: dict(zip(significant, correlations[name].tolist(), strict=True))
            for name in significant
        },
    )


def _tests(features: pd.DataFrame, f: Floats, p: Floats) -> dict[str, FTest]:
    strength = -_log_p(np.clip(f, 0, 1e300), np.nan_to_num(p, nan=1.0), len(features) - 2)
    scores = strength / (strength.max() or 1)
    return {
        name: FTest(*map(float, test))
        for name, *test in zip(features.columns, f, scores, strict=True)
    }


def _log_p(f: Floats, p: Floats, freedom: int) -> Floats:
    """Where p is too small for a float, the leading term of the F distribution's tail."""
    log_p = np.log(np.maximum(p, 1e-300))
    tiny, half = p < 1e-300, freedom / 2
    rest = freedom / (freedom + f[tiny].astype(float))
    log_p[tiny] = half * np.log(rest) - np.log1p(-rest) / 2 - np.log(half) - betaln(half, 0.5)
    return np.asarray(log_p)
