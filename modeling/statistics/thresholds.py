"""What follows from acting on a risk. A patient is positive at or above the threshold."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cohortwise.modeling.arrays import Floats, Ints, Mask
from cohortwise.modeling.privacy.patients import count_rows, patients_in
from cohortwise.modeling.statistics.clusters import dependence
from cohortwise.modeling.statistics.discrimination import Ranking
from cohortwise.modeling.statistics.estimates import (
    Estimate,
    outcomes_and_risks,
    point,
    wald,
)
from cohortwise.modeling.statistics.metrics import Measured

# Dividing whole numbers gives the very floats that "0.15" parses to; adding up steps does not.
TABLE_THRESHOLDS = tuple(percent / 100 for percent in range(5, 100, 5))
CURVE_THRESHOLDS = tuple(percent / 100 for percent in range(1, 100))
# A net benefit has an interval if this many patients with the event add to it.
_FEWEST_GAINS = 10


@dataclass(frozen=True)
class OperatingPoint(Measured):
    """The 2 by 2 table at a threshold, with its rates and net benefit."""

    threshold: float
    tp: int
    fp: int
    fn: int
    tn: int


@dataclass(frozen=True)
class DecisionCurve:
    """Net benefit at each threshold. Treating no one has none."""

    thresholds: list[float]
    model: list[float]
    treat_all: list[float]


def cells_of(event: Mask, flagged: Mask, rows: Mask, patients: Ints | None) -> tuple[int, ...]:
    """The true and false positives, and the false and true negatives, among these rows."""
    cells = (event & flagged, ~event & flagged, event & ~flagged, ~event & ~flagged)
    return tuple(count_rows(cell & rows, patients) for cell in cells)


def operating_point(
    ranking: Ranking, threshold: float, flagged: Mask | None = None, *, intervals: bool = True
) -> OperatingPoint:
    """The rates at a threshold.

    `flagged` says who is positive, where each row was held to a threshold of its own.
    """
    event = ranking.y == 1
    flagged = ranking.score >= threshold if flagged is None else flagged
    right = event == flagged

    def share_right(rows: Mask) -> Estimate:
        return ranking.share(right, rows, intervals)

    overlap = share_right(event | flagged)  # F1 rises with this proportion
    gains = ranking.gains(flagged, threshold)
    tp, fp, fn, tn = cells_of(event, flagged, ranking.known, ranking.by_patient)
    estimates = {
        "sensitivity": share_right(event),
        "specificity": share_right(~event),
        "ppv": share_right(flagged),
        "npv": share_right(~flagged),
        "f1": Estimate(*(2 * part / (1 + part) for part in (overlap.estimate, *overlap.interval))),
        "accuracy": share_right(event | ~event),
        "net_benefit": _benefit(gains, flagged, ranking) if intervals else point(gains.mean()),
    }
    return OperatingPoint(float(threshold), tp, fp, fn, tn, estimates=estimates)


def best_threshold(ranking: Ranking) -> float:
    """The observed risk at which Youden's index, sensitivity plus specificity, is greatest."""
    # Whole numbers, so that equally good thresholds tie exactly and the highest is taken.
    scaled_j = ranking.true_positives * ranking.others - ranking.false_positives * ranking.events
    return float(ranking.scores[np.argmax(scaled_j)])


def decision_curve(ranking: Ranking) -> DecisionCurve:
    model, treat_all = (ranking.net_benefits(CURVE_THRESHOLDS, each) for each in (False, True))
    return DecisionCurve(list(CURVE_THRESHOLDS), model, treat_all)


def net_benefit_difference(ranking: Ranking, other: ArrayLike, threshold: float) -> Estimate:
    """The ranked risk's net benefit minus the other's, on the same patients."""
    ours, theirs = ranking.score >= threshold, outcomes_and_risks(ranking.y, other)[1] >= threshold
    gains = ranking.gains(ours, threshold) - ranking.gains(theirs, threshold)
    return _benefit(gains, ours != theirs, ranking)


def _benefit(gains: Floats, changed: Mask, ranking: Ranking) -> Estimate:
    if patients_in(count_rows(changed & (ranking.y == 1), ranking.by_patient)) < _FEWEST_GAINS:
        return point(gains.mean())
    se = gains.std(ddof=1) / math.sqrt(gains.size)
    return wald(gains.mean(), se, dependence=dependence(gains, ranking.by_site))
