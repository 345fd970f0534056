"""The tables that set the algorithms side by side."""

from collections.abc import Mapping
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from cohortwise.modeling.arrays import Floats, Ints, Mask
from cohortwise.modeling.data.dataset import Dataset
from cohortwise.modeling.prediction.development import AlgorithmCurves
from cohortwise.modeling.settings.study import ThresholdSettings
from cohortwise.modeling.statistics.calibration import brier
from cohortwise.modeling.statistics.discrimination import Ranking, compare_aucs
from cohortwise.modeling.statistics.inference import adjust_p
from cohortwise.modeling.statistics.thresholds import RATES, decision_curve, operating_point, youden


def choose_threshold(settings: ThresholdSettings, y: Ints, out_of_fold: Floats) -> float:
    if settings.value is not None:
        return settings.value
    return float(y.mean()) if settings.rule == "prevalence" else youden(y, out_of_fold).threshold


def metrics(
    y: Ints, risk: Floats, flagged: Mask, patients: Ints, new: bool = False
) -> dict[str, Any]:
    """The AUC has an interval only where the patients are `new` to one fitted model."""
    ranking = Ranking(y, risk, patients)
    auc, point = ranking.auc(), operating_point(ranking, 0.5, flagged, intervals=False)
    low, high = auc.interval if new else (np.nan, np.nan)
    return {
        "n": len(y),
        "events": ranking.events,
        "cells": (point.tp, point.fp, point.fn, point.tn),
        "auc": auc.estimate,
        "ci_low": low,
        "ci_high": high,
        "average_precision": ranking.average_precision().estimate,
        "brier": brier(y, risk).estimate,
        **{rate: getattr(point, rate).estimate for rate in RATES},
    }


def curves(y: Ints, risk: Floats) -> AlgorithmCurves:
    ranking = Ranking(y, risk)
    return AlgorithmCurves(
        ranking.roc_curve(), ranking.precision_recall_curve(), decision_curve(ranking)
    )


def summary(aucs: Mapping[str, Floats]) -> pd.DataFrame:
    """Best first, and in the study's order where equal.

    Folds share their training rows, so the spread over them gives no interval and no test.
    """
    table = pd.DataFrame(aucs)
    columns = {"cv_auc": table.mean(), "sd": table.std()}
    return pd.DataFrame(columns).sort_values("cv_auc", ascending=False, kind="stable")


def pairwise(dataset: Dataset, risks: Mapping[str, Floats]) -> pd.DataFrame:
    """DeLong's paired tests between fitted models, in patients who are new to them all."""
    rows = []
    for first, second in combinations(risks, 2):
        found = compare_aucs(dataset.y, risks[first], risks[second], dataset.patients)
        rows.append((first, second, found.difference.estimate, found.p))
    table = pd.DataFrame(rows, columns=["first", "second", "difference", "p"])
    return table.assign(
        p_bonferroni=adjust_p(table["p"], "bonferroni"), p_bh=adjust_p(table["p"], "bh")
    )
