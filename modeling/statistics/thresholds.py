"""What follows from acting on a risk. A patient is positive at or above the threshold."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cohortwise.modeling.arrays import Floats, Mask
from cohortwise.modeling.privacy.patients import count_rows, patients_in
from cohortwise.modeling.statistics.clusters import among, dependence
from cohortwise.modeling.statistics.discrimination import Ranking
from cohortwise.modeling.statistics.estimates import (
    UNKNOWN,
    Estimate,
    outcomes_and_risks,
    point,
    wald,
    wilson,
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


def operating_point(
    ranking: Ranking, threshold: float, flagged: Mask | None = None, *, intervals: bool = True
) -> OperatingPoint:
    """The rates at a threshold.

    `flagged` says who is positive, where each row was held to a threshold of its own.
    """
    event = ranking.y == 1
    flagged = ranking.score >= threshold if flagged is None else flagged
    cells = (event & flagged, ~event & flagged, event & ~flagged, ~event & ~flagged)
    right = event == flagged

    def share_right(rows: Mask) -> Estimate:
        successes, trials = int(np.count_nonzero(right & rows)), int(np.count_nonzero(rows))
        if not intervals:
            return point(successes / trials) if trials else UNKNOWN
        return wilson(
            successes, trials, dependence(right[rows] * 1.0, among(ranking.by_site, rows))
        )

    overlap = share_right(event | flagged)  # F1 rises with this proportion
    gains = _worth(ranking.y, threshold) * flagged
    tp, fp, fn, tn = (count_rows(cell, ranking.by_patient) for cell in cells)
    estimates = {
        "sensitivity": share_right(event),
        "specificity": share_right(~event),
        "ppv": share_right(flagged),
        "npv": share_right(~flagged),
        "f1": Estimate(*(2 * part / (1 + part) for part in (overlap.estimate, *overlap.interval))),
        "accuracy": share_right(event | ~event),
        "net_benefit": _benefit(gains, ranking) if intervals else point(gains.mean()),
    }
    return OperatingPoint(float(threshold), tp, fp, fn, tn, estimates=estimates)


def best_threshold(ranking: Ranking) -> float:
    """The observed risk at which Youden's index, sensitivity plus specificity, is greatest."""
    # Whole numbers, so that equally good thresholds tie exactly and the highest is taken.
    scaled_j = ranking.true_positives * ranking.others - ranking.false_positives * ranking.events
    return float(ranking.scores[np.argmax(scaled_j)])


def decision_curve(ranking: Ranking) -> DecisionCurve:
    def benefit(tp: int, fp: int, threshold: float) -> float:
        return (tp - fp * _harm(threshold)) / ranking.y.size

    return DecisionCurve(
        thresholds=list(CURVE_THRESHOLDS),
        model=[benefit(*ranking.flagged(each), each) for each in CURVE_THRESHOLDS],
        treat_all=[benefit(ranking.events, ranking.others, each) for each in CURVE_THRESHOLDS],
    )


def net_benefit_difference(ranking: Ranking, other: ArrayLike, threshold: float) -> Estimate:
    """The ranked risk's net benefit minus the other's, on the same patients."""
    y, other = outcomes_and_risks(ranking.y, other)
    worth = _worth(y, threshold)
    return _benefit(worth * (ranking.score >= threshold) - worth * (other >= threshold), ranking)


def _benefit(gains: Floats, ranking: Ranking) -> Estimate:
    if patients_in(count_rows(gains * ranking.y != 0, ranking.by_patient)) < _FEWEST_GAINS:
        return point(gains.mean())
    se = gains.std(ddof=1) / math.sqrt(gains.size)
    return wald(gains.mean(), se, dependence=dependence(gains, ranking.by_site))


def _worth(y: Floats, threshold: float) -> Floats:
    """What flagging each row is worth, in true positives."""
    return y - (1 - y) * _harm(threshold)


def _harm(threshold: float) -> float:
    """What a false positive costs, in true positives."""
    return threshold / (1 - threshold) if threshold < 1 else math.nan
