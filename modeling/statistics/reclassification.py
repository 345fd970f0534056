"""Net reclassification improvement (NRI) and integrated discrimination improvement (IDI).

Each is a mean change among patients with the event, less that among those without it. The intervals
take both models as given, and so hold only in patients to whom neither was fitted.
"""

import math
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from cohortwise.modeling.arrays import Floats, Mask
from cohortwise.modeling.privacy.patients import count_rows, patients_in
from cohortwise.modeling.statistics.clusters import dependence
from cohortwise.modeling.statistics.discrimination import Ranking
from cohortwise.modeling.statistics.estimates import Estimate, outcomes_and_risks, point, wald

# A change has an interval if this many patients with each outcome add to it.
_FEWEST_CHANGES = 10


@dataclass(frozen=True)
class Nri:
    """The net share of events moved up, that of non-events moved down, and their sum.

    `counts` are the numbers of rows that could be worked out from the two shares.
    """

    overall: Estimate
    events: float
    non_events: float
    counts: tuple[int, ...] = field(repr=False)


@dataclass(frozen=True)
class Reclassification:
    """A model against another. `nri` has two categories, below `threshold` and at or above it."""

    threshold: float
    nri: Nri
    continuous_nri: Nri
    idi: Estimate

    def without_intervals(self) -> "Reclassification":
        nris = (
            replace(n, overall=point(n.overall.estimate)) for n in (self.nri, self.continuous_nri)
        )
        return Reclassification(self.threshold, next(nris), next(nris), point(self.idi.estimate))


def reclassification(ranking: Ranking, other: ArrayLike, threshold: float) -> Reclassification:
    """What the ranked risk gains over the other, on the same patients."""
    _, other = outcomes_and_risks(ranking.y, other)
    ours, theirs = ranking.score >= threshold, other >= threshold
    # Two routes to the same model differ in the last digits, which is no reclassification.
    change = np.round(ranking.score - other, 9)
    return Reclassification(
        threshold,
        nri=_nri(ranking, ours * 1.0 - theirs, ours, ~ours, theirs, ~theirs),
        continuous_nri=_nri(ranking, np.sign(change)),
        idi=_contrast(ranking, change),
    )


def _nri(ranking: Ranking, moves: Floats, *categories: Mask) -> Nri:
    groups, counts = _by_outcome(ranking), []
    for group in groups:
        counts.append(abs(int(moves[group].sum())))
        cells = (moves > 0, moves < 0, *categories)
        counts += [count_rows(group & cell, ranking.by_patient) for cell in cells]
    up, down = (_mean(ranking, moves, group) for group in groups)
    return Nri(_contrast(ranking, moves), up, 0 - down, tuple(counts))


def _contrast(ranking: Ranking, change: Floats) -> Estimate:
    groups = _by_outcome(ranking)
    means = [_mean(ranking, change, group) for group in groups]
    estimate, parts = means[0] - means[1], np.zeros(change.size)
    for sign, group, mean in zip((1, -1), groups, means, strict=True):
        if patients_in(count_rows(group & (change != 0), ranking.by_patient)) < _FEWEST_CHANGES:
            return point(estimate)
        weights = ranking.weights[group]
        unbiased = math.sqrt(weights.size / (weights.size - 1))
        parts[group] = sign * unbiased * weights * (change[group] - mean) / weights.sum()
    influence = ranking.influence(parts)
    found = dependence(influence, ranking.by_site)
    found = replace(found, df=min(found.df, ranking.rarer - 1))
    se = math.sqrt(influence @ influence)
    return wald(estimate, se, -2, 2, found) if se > 1e-12 else point(estimate)


def _by_outcome(ranking: Ranking) -> tuple[Mask, Mask]:
    return ranking.y == 1, (ranking.y == 0) & ranking.known


def _mean(ranking: Ranking, values: Floats, group: Mask) -> float:
    return float(np.average(values[group], weights=ranking.weights[group]))
