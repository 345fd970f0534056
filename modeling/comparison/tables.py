"""The tables that set the algorithms side by side."""

from collections.abc import Mapping
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import t as student

from cohortwise.modeling.arrays import Floats, Ints
from cohortwise.modeling.development import AlgorithmCurves
from cohortwise.modeling.statistics.calibration import brier
from cohortwise.modeling.statistics.discrimination import Ranking
from cohortwise.modeling.statistics.inference import adjust_p
from cohortwise.modeling.statistics.thresholds import RATES, decision_curve, operating_point, youden
from cohortwise.modeling.study import ThresholdSettings


def choose_threshold(settings: ThresholdSettings, y: Ints, out_of_fold: Floats) -> float:
    if settings.value is not None:
        return settings.value
    return float(y.mean()) if settings.rule == "prevalence" else youden(y, out_of_fold).threshold


def metrics(y: Ints, risk: Floats, threshold: float) -> dict[str, Any]:
    ranking = Ranking(y, risk)
    auc, point = ranking.auc(), operating_point(ranking, threshold)
    return {
        "n": len(y),
        "events": ranking.events,
        "auc": auc.estimate,
        "ci_low": auc.ci_low,
        "ci_high": auc.ci_high,
        "average_precision": ranking.average_precision().estimate,
        "brier": brier(y, risk).estimate,
        "threshold": threshold,
        **{rate: getattr(point, rate).estimate for rate in RATES},
    }


def curves(y: Ints, risk: Floats) -> AlgorithmCurves:
    ranking = Ranking(y, risk)
    return AlgorithmCurves(
        ranking.roc_curve(), ranking.precision_recall_curve(), decision_curve(ranking)
    )


def summary(aucs: Mapping[str, Floats]) -> pd.DataFrame:
    """Best first, and in the study's order where equal. The interval is Student's, over folds."""
    table = pd.DataFrame(aucs)
    mean, sd = table.mean(), table.std()
    margin = student.ppf(0.975, len(table) - 1) * sd / np.sqrt(len(table))
    columns = {"cv_auc": mean, "sd": sd, "ci_low": mean - margin, "ci_high": mean + margin}
    return pd.DataFrame(columns).clip(0, 1).sort_values("cv_auc", ascending=False, kind="stable")


def pairwise(aucs: Mapping[str, Floats], folds: int) -> pd.DataFrame:
    """Paired t-tests over folds. Folds share training rows, which Nadeau and Bengio allow for."""
    rows = []
    for first, second in combinations(aucs, 2):
        gaps = aucs[first] - aucs[second]
        plain, corrected = _paired_p(gaps, 0), _paired_p(gaps, 1 / (folds - 1))
        rows.append((first, second, gaps.mean(), plain, corrected))
    table = pd.DataFrame(rows, columns=["first", "second", "difference", "p", "p_nadeau_bengio"])
    table.insert(4, "p_bonferroni", adjust_p(table["p"], "bonferroni"))
    table.insert(5, "p_bh", adjust_p(table["p"], "bh"))
    return table


def _paired_p(gaps: Floats, test_over_training: float) -> float:
    variance = gaps.var(ddof=1) * (1 / len(gaps) + test_over_training)
    if variance == 0:
        return 0.0 if gaps.mean() else 1.0
    return float(2 * student.sf(abs(gaps.mean()) / np.sqrt(variance), len(gaps) - 1))
