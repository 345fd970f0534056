"""Accuracy, F1 and AUC for occurrence; MSE, MAE and R² for counts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cohortwise.modeling.arrays import Floats, Mask
from cohortwise.modeling.statistics.discrimination import Ranking

Scores = dict[str, float]


@dataclass(frozen=True)
class Refitted:
    """The mean and range over subsamples. No interval: it leaves out chance in the test years."""

    estimate: float
    refit_min: float
    refit_max: float


def occurrence_scores(occurred: Mask, score: Floats) -> Scores:
    """A score above a half is a call of occurrence. Rows of one class alone have no AUC."""
    called = score > 0.5
    marked = int(called.sum() + occurred.sum())
    both_classes = 0 < occurred.sum() < len(occurred)
    return {
        "accuracy": float((called == occurred).mean()),
        "f1": 2 * int((called & occurred).sum()) / marked if marked else math.nan,
        "auc": Ranking(occurred, score).auc().estimate if both_classes else math.nan,
    }


def count_scores(count: Floats, estimate: Floats) -> Scores:
    mse, variance = float(np.mean((count - estimate) ** 2)), float(count.var())
    return {
        "mse": mse,
        "mae": float(np.mean(np.abs(count - estimate))),
        "r2": 1 - mse / variance if variance else math.nan,
    }


def over_subsamples(draws: Sequence[float] | Floats) -> Refitted:
    values = [float(value) for value in draws if not math.isnan(value)] or [math.nan]
    low, high = min(values), max(values)
    return Refitted(low if low == high else float(np.mean(values)), low, high)
