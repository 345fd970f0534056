"""How well a score ranks: AUC with DeLong's variance, average precision, and their curves."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, logit

from cohortwise.modeling.arrays import Floats, Ints, Mask
from cohortwise.modeling.statistics.clusters import among, clusters_of, counts_of, dependence, rarer
from cohortwise.modeling.statistics.estimates import (
    INDEPENDENT,
    UNKNOWN,
    Dependence,
    Estimate,
    outcomes_and_scores,
    point,
    wald,
    wilson,
)

# Curves are read off on a fixed grid, so their size is bounded and no point is a patient.
_GRID = np.arange(101) / 100
# A symmetric interval needs this many patients' worth of wrongly ranked pairs.
_FEWEST_MISRANKED = 6
_LEAST_DF = 9  # with fewer, the logit interval holds the truth 99 times in 100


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
    """Rows sorted once by score, from which every rank statistic follows in linear time.

    The AUC is clustered by patient. All else depends on a site's event rate, and so goes by site.
    """

    def __init__(
        self,
        outcome: ArrayLike,
        score: ArrayLike,
        patients: ArrayLike | None = None,
        sites: ArrayLike | None = None,
        weights: Floats | float = 1.0,
    ) -> None:
        self.y, self.score = outcomes_and_scores(outcome, score)
        self.by_patient: Ints | None = clusters_of(patients)
        self.by_site = self.by_patient if sites is None else clusters_of(self.by_patient, sites)
        descending, position = np.unique(-self.score, return_inverse=True)
        self.scores: Floats = -descending
        self.position: NDArray[np.intp] = position
        self.weights: Floats = np.ones(self.y.size) * weights
        self.events_at = np.bincount(position, weights=self.y * self.weights)
        self.others_at = np.bincount(position, weights=(1 - self.y) * self.weights)
        self.true_positives = np.cumsum(self.events_at)
        self.false_positives = np.cumsum(self.others_at)
        self.events = float(self.true_positives[-1])
        self.others = float(self.false_positives[-1])
        self.known: Mask = np.ones(self.y.size, dtype=bool)

    @cached_property
    def rarer(self) -> int:
        return rarer(*counts_of(self.y, self.by_patient))

    def share(self, right: Mask, rows: Mask, interval: bool) -> Estimate:
        """The share of these rows that are right."""
        successes, trials = int(np.count_nonzero(right & rows)), int(np.count_nonzero(rows))
        if not interval:
            return point(successes / trials) if trials else UNKNOWN
        return wilson(
            successes, trials, dependence(right[rows].astype(float), among(self.by_site, rows))
        )

    def gains(self, flagged: Mask, threshold: float) -> Floats:
        """What each row adds to the net benefit, in true positives."""
        return np.asarray((self.y - (1 - self.y) * harm(threshold)) * flagged)

    def net_benefits(self, thresholds: Sequence[float], treat_all: bool = False) -> list[float]:
        below = np.searchsorted(self.scores[::-1], thresholds) * (not treat_all)
        tp, fp = (
            np.append(0, each)[self.scores.size - below]
            for each in (self.true_positives, self.false_positives)
        )
        return list(((tp - fp * list(map(harm, thresholds))) / self.y.size).tolist())

    def influence(self, weighted: Floats) -> Floats:
        """Each row's part in a weighted sum."""
        return weighted

    def mean(self, of_events: Floats) -> float:
        return float(of_events.mean())

    def placements(self) -> tuple[Floats, Floats]:
        """For each patient, the share of the other class that is ranked rightly against them."""
        others_below = 1 - (self.false_positives - self.others_at / 2) / self.others
        events_above = (self.true_positives - self.events_at / 2) / self.events
        return others_below[self.position[self.y == 1]], events_above[self.position[self.y == 0]]

    def delong(self, of_events: Floats, of_others: Floats) -> tuple[float, Dependence]:
        """The standard error of the mean of placements, and Obuchowski's allowance for clusters."""
        if self.rarer < 2:
            return math.nan, INDEPENDENT
        se = math.sqrt(sum(part.var(ddof=1) / part.size for part in (of_events, of_others)))
        if self.by_patient is None or se < 1e-12:
            return se, INDEPENDENT
        influence = np.empty(self.y.size)
        for outcome, part in enumerate((of_others, of_events)):
            influence[self.y == outcome] = (part - part.mean()) / part.size
        found = dependence(influence, self.by_patient)
        return se, replace(found, df=min(found.df, self.rarer - 1))

    def auc_and_se(self) -> tuple[float, float]:
        of_events, of_others = self.placements()
        se, found = self.delong(of_events, of_others)
        return self.mean(of_events), se * math.sqrt(found.design_effect)

    def auc(self) -> Estimate:
        """DeLong's interval: symmetric, or on the logit scale where few are wrongly ranked."""
        of_events, of_others = self.placements()
        estimate, (se, found) = self.mean(of_events), self.delong(of_events, of_others)
        if not se > 1e-12:
            return point(estimate)
        if self.rarer * min(estimate, 1 - estimate) >= _FEWEST_MISRANKED:
            return wald(estimate, se, 0, 1, found)
        return _logit_interval(estimate, se, replace(found, df=max(self.rarer - 1, _LEAST_DF)))

    def average_precision(self) -> Estimate:
        """The interval is the infinitesimal jackknife's, on the logit scale."""
        flagged = (self.true_positives + self.false_positives).clip(1)
        precision = self.true_positives / flagged
        estimate = float(self.events_at @ precision / self.events)
        if estimate > 1 - 1e-12:
            return point(1.0)
        gain = np.cumsum((self.events_at / flagged)[::-1])[::-1]
        loss = np.cumsum((self.events_at * precision / flagged)[::-1])[::-1]
        influence = self.y * (precision - estimate + gain)[self.position] - loss[self.position]
        se = float(np.linalg.norm(influence)) / self.events
        return _logit_interval(estimate, se, dependence(influence, self.by_site))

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


def harm(threshold: float) -> float:
    """What a false positive costs, in true positives."""
    return threshold / (1 - threshold) if threshold < 1 else math.nan


def compare_aucs(first: Ranking, second: Ranking) -> AucDifference:
    """DeLong's paired test of two scores of the same rows, clustered as the first is."""
    (events_a, others_a), (events_b, others_b) = first.placements(), second.placements()
    difference = first.mean(events_a - events_b)
    se, found = first.delong(events_a - events_b, others_a - others_b)
    z = difference / se if se else (math.nan if difference else 0.0)
    return AucDifference(wald(difference, se, dependence=found), *found.test(z))


def _logit_interval(estimate: float, se: float, found: Dependence) -> Estimate:
    ends = wald(logit(estimate), se / (estimate * (1 - estimate)), dependence=found).interval
    return Estimate(estimate, *map(float, expit(ends)))
