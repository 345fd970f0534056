"""How well a score ranks: AUC with DeLong's variance, average precision, and their curves."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, logit

from cohortwise.modeling.arrays import Floats
from cohortwise.modeling.statistics.estimates import Estimate, normal_p, outcomes_and_scores, wald

# Curves are read off on a fixed grid, so their size is bounded and no point is a patient.
_GRID = np.arange(101) / 100


@dataclass(frozen=True)
class Curve:
    x: list[float]
    y: list[float]


@dataclass(frozen=True)
class AucDifference:
    """The first score's AUC minus the second's, on the same patients."""

    difference: Estimate
    z: float
    p: float


class Ranking:
    """Patients sorted once by score, from which every rank statistic follows in linear time."""

    def __init__(self, outcome: ArrayLike, score: ArrayLike) -> None:
        self.y, score = outcomes_and_scores(outcome, score)
        descending, position = np.unique(-score, return_inverse=True)
        self.scores: Floats = -descending
        self.position: NDArray[np.intp] = position
        self.events_at = np.bincount(position, weights=self.y)
        self.others_at = np.bincount(position) - self.events_at
        self.true_positives = np.cumsum(self.events_at)
        self.false_positives = np.cumsum(self.others_at)
        self.events = int(self.true_positives[-1])
        self.others = int(self.false_positives[-1])

    def flagged(self, threshold: float) -> tuple[int, int]:
        """True and false positives when a score at or above the threshold is positive."""
        count = self.scores.size - int(np.searchsorted(self.scores[::-1], threshold))
        if count == 0:
            return 0, 0
        return int(self.true_positives[count - 1]), int(self.false_positives[count - 1])

    def placements(self) -> tuple[Floats, Floats]:
        """For each patient, the share of the other class that is ranked rightly against them."""
        others_below = 1 - (self.false_positives - self.others_at / 2) / self.others
        events_above = (self.true_positives - self.events_at / 2) / self.events
        return others_below[self.position[self.y == 1]], events_above[self.position[self.y == 0]]

    def auc_and_se(self) -> tuple[float, float]:
        of_events, of_others = self.placements()
        return float(of_events.mean()), _delong_se(of_events, of_others)

    def auc(self) -> Estimate:
        return wald(*self.auc_and_se(), low=0, high=1)

    def average_precision(self) -> Estimate:
        """The interval is the infinitesimal jackknife's, on the logit scale."""
        flagged = self.true_positives + self.false_positives
        precision = self.true_positives / flagged
        estimate = float(self.events_at @ precision / self.events)
        if estimate > 1 - 1e-12:
            return Estimate(1.0, math.nan, math.nan)
        gain = np.cumsum((self.events_at / flagged)[::-1])[::-1]
        loss = np.cumsum((self.events_at * precision / flagged)[::-1])[::-1]
        squares = self.events_at @ (precision - estimate + gain - loss) ** 2
        se = math.sqrt(squares + self.others_at @ loss**2) / self.events
        low, high = expit(wald(logit(estimate), se / (estimate * (1 - estimate))).interval)
        return Estimate(estimate, float(low), float(high))

    def roc_curve(self) -> Curve:
        """Sensitivity (y) against 1 - specificity (x)."""
        x = np.append(0, self.false_positives / self.others)
        y = np.interp(_GRID, x, np.append(0, self.true_positives / self.events))
        return Curve([0.0, *_GRID.tolist()], [0.0, *y.tolist()])

    def precision_recall_curve(self) -> Curve:
        """Precision (y) at the highest threshold that reaches each recall (x)."""
        first = np.searchsorted(self.true_positives / self.events, _GRID[1:])
        found = self.true_positives[first]
        return Curve(_GRID[1:].tolist(), (found / (found + self.false_positives[first])).tolist())


def auc(outcome: ArrayLike, score: ArrayLike) -> Estimate:
    """The area under the ROC curve, with ties counted as a half, and DeLong's interval."""
    return Ranking(outcome, score).auc()


def compare_aucs(outcome: ArrayLike, first: ArrayLike, second: ArrayLike) -> AucDifference:
    """DeLong's paired test."""
    events_a, others_a = Ranking(outcome, first).placements()
    events_b, others_b = Ranking(outcome, second).placements()
    difference = float((events_a - events_b).mean())
    se = _delong_se(events_a - events_b, others_a - others_b)
    z = difference / se if se else (math.nan if difference else 0.0)
    return AucDifference(wald(difference, se), z, normal_p(z))


def _delong_se(of_events: Floats, of_others: Floats) -> float:
    if min(of_events.size, of_others.size) < 2:
        return math.nan
    return math.sqrt(sum(part.var(ddof=1) / part.size for part in (of_events, of_others)))
