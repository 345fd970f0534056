"""What follows from acting on a risk. A patient is positive at or above the threshold."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cohortwise.modeling.statistics.discrimination import Ranking
from cohortwise.modeling.statistics.estimates import Estimate, outcomes_and_risks, wald, wilson

# Dividing whole numbers gives the very floats that "0.15" parses to; adding up steps does not.
TABLE_THRESHOLDS = tuple(percent / 100 for percent in range(5, 100, 5))
CURVE_THRESHOLDS = tuple(percent / 100 for percent in range(1, 100))
RATES = ("sensitivity", "specificity", "ppv", "npv", "f1", "accuracy")


@dataclass(frozen=True)
class OperatingPoint:
    threshold: float
    tp: int
    fp: int
    fn: int
    tn: int
    sensitivity: Estimate
    specificity: Estimate
    ppv: Estimate
    npv: Estimate
    f1: Estimate
    accuracy: Estimate
    net_benefit: Estimate


@dataclass(frozen=True)
class DecisionCurve:
    """Net benefit at each threshold. Treating no one has none."""

    thresholds: list[float]
    model: list[float]
    treat_all: list[float]


def operating_point(ranking: Ranking, threshold: float) -> OperatingPoint:
    tp, fp = ranking.flagged(threshold)
    fn, tn, n = ranking.events - tp, ranking.others - fp, ranking.y.size
    overlap = wilson(tp, tp + fp + fn)  # F1 is a rising function of this proportion
    harm = _harm(threshold)
    benefit = (tp - fp * harm) / n
    variance = max((tp + fp * harm**2) / n - benefit**2, 0.0)
    return OperatingPoint(
        threshold=float(threshold),
        tp=tp,
        fp=fp,
        fn=fn,
        tn=tn,
        sensitivity=wilson(tp, tp + fn),
        specificity=wilson(tn, tn + fp),
        ppv=wilson(tp, tp + fp),
        npv=wilson(tn, tn + fn),
        f1=Estimate(*(2 * part / (1 + part) for part in (overlap.estimate, *overlap.interval))),
        accuracy=wilson(tp + tn, n),
        net_benefit=wald(benefit, math.sqrt(variance / n)),
    )


def at_threshold(outcome: ArrayLike, risk: ArrayLike, threshold: float) -> OperatingPoint:
    return operating_point(Ranking(outcome, risk), threshold)


def best_threshold(ranking: Ranking) -> float:
    # Whole numbers, so that equally good thresholds tie exactly and the highest is taken.
    scaled_j = ranking.true_positives * ranking.others - ranking.false_positives * ranking.events
    return float(ranking.scores[np.argmax(scaled_j)])


def youden(outcome: ArrayLike, risk: ArrayLike) -> OperatingPoint:
    """The observed risk at which sensitivity plus specificity is greatest."""
    ranking = Ranking(outcome, risk)
    return operating_point(ranking, best_threshold(ranking))


def decision_curve(ranking: Ranking) -> DecisionCurve:
    def benefit(tp: int, fp: int, threshold: float) -> float:
        return (tp - fp * _harm(threshold)) / ranking.y.size

    return DecisionCurve(
        thresholds=list(CURVE_THRESHOLDS),
        model=[benefit(*ranking.flagged(each), each) for each in CURVE_THRESHOLDS],
        treat_all=[benefit(ranking.events, ranking.others, each) for each in CURVE_THRESHOLDS],
    )


def net_benefit_difference(
    outcome: ArrayLike, first: ArrayLike, second: ArrayLike, threshold: float
) -> Estimate:
    """The first risk's net benefit minus the second's, on the same patients."""
    y, first = outcomes_and_risks(outcome, first)
    _, second = outcomes_and_risks(outcome, second)
    worth = y - (1 - y) * _harm(threshold)
    gain = worth * (first >= threshold) - worth * (second >= threshold)
    return wald(gain.mean(), gain.std(ddof=1) / math.sqrt(y.size))


def _harm(threshold: float) -> float:
    """What a false positive costs, in true positives."""
    return threshold / (1 - threshold) if threshold < 1 else math.nan
