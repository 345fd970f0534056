"""The tables that set the algorithms side by side."""

from collections.abc import Mapping
from itertools import combinations

import pandas as pd

from cohortwise.modeling.arrays import Floats, Ints, Mask
from cohortwise.modeling.data.dataset import Dataset
from cohortwise.modeling.data.outcomes import Outcome
from cohortwise.modeling.prediction.development import AlgorithmCalibration, AlgorithmResult
from cohortwise.modeling.settings.study import ThresholdSettings
from cohortwise.modeling.statistics.clusters import clusters_of, counts_of
from cohortwise.modeling.statistics.discrimination import compare_aucs
from cohortwise.modeling.statistics.estimates import point
from cohortwise.modeling.statistics.inference import adjust_p
from cohortwise.modeling.statistics.metrics import METRICS
from cohortwise.modeling.statistics.thresholds import (
    best_threshold,
    decision_curve,
    operating_point,
)


def choose_threshold(settings: ThresholdSettings, y: Outcome, out_of_fold: Floats) -> float:
    if settings.value is not None:
        return settings.value
    return y.rate if settings.rule == "prevalence" else best_threshold(y.ranking(out_of_fold))


def result(
    y: Outcome, risk: Floats, flagged: Mask, patients: Ints, new: bool = False
) -> AlgorithmResult:
    """One algorithm in one set. The AUC has an interval only in patients who are `new` to it."""
    ranking = y.ranking(risk, patients)
    estimates = {
        "auc": ranking.auc() if new else point(ranking.auc().estimate),
        "average_precision": point(ranking.average_precision().estimate),
        "brier": point(y.brier(risk)),
    }
    return AlgorithmResult(
        *counts_of(y.events, ranking.by_patient),
        operating_point(ranking, 0.5, flagged, intervals=False),
        ranking.roc_curve(),
        ranking.precision_recall_curve(),
        decision_curve(ranking),
        estimates=estimates,
    )


def calibration(dataset: Dataset, risk: Floats) -> AlgorithmCalibration:
    y = dataset.observed
    smooth = y.smooth_calibration(risk)
    estimates = {
        "calibration_in_the_large": point(y.calibration_in_the_large(risk).estimate),
        "calibration_slope": point(y.calibration_line(risk)[1].estimate),
        "ici": smooth.estimates["ici"],
    }
    sizes = counts_of(y.events, clusters_of(dataset.patients))
    return AlgorithmCalibration(*sizes, smooth.curve, estimates=estimates)


def summary(fold_scores: pd.DataFrame, by: str) -> pd.DataFrame:
    """Best first, and in the study's order where equal.

    Folds share their training rows, so the spread over them gives no interval and no test.
    """
    folds = fold_scores.groupby("algorithm", sort=False)
    columns = {
        "cv_auc": folds["auc"].mean(),
        "sd": folds["auc"].std(),
        f"cv_{by}": folds[by].mean(),
    }
    table = pd.DataFrame(columns).rename_axis(None)
    return table.iloc[table[f"cv_{by}"].map(METRICS[by].shortfall).argsort(kind="stable")]


def pairwise(dataset: Dataset, risks: Mapping[str, Floats]) -> pd.DataFrame:
    """DeLong's paired tests between fitted models, in patients who are new to them all."""
    rows, y, patients = [], dataset.observed, dataset.patients
    rankings = {name: y.ranking(risk, patients) for name, risk in risks.items()}
    for first, second in combinations(risks, 2):
        found = compare_aucs(rankings[first], rankings[second])
        rows.append((first, second, found.difference.estimate, found.p))
    table = pd.DataFrame(rows, columns=["first", "second", "difference", "p"])
    return table.assign(
        p_bonferroni=adjust_p(table["p"], "bonferroni"), p_bh=adjust_p(table["p"], "bh")
    )
