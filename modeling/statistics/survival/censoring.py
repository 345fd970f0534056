"""Follow-up cut at a horizon, and the weights that stand in for those who were lost before it."""

import math
from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from cohortwise.modeling.arrays import Floats, Ints, Mask
from cohortwise.modeling.statistics.clusters import dependence
from cohortwise.modeling.statistics.estimates import Estimate, point, wald

CENSORED, EVENT, COMPETING = 0, 1, 2
FEWEST_AT_THE_HORIZON = 10
# Fewer will do if none stands for more patients than this, or this share of those with no event.
_LIGHT, _SLIGHT_SHARE = 2.0, 0.02


class Censoring:
    """Each row has the `event` or a `competing` one by the horizon, is `lost`, or reaches it.

    A weight is one over the Kaplan-Meier chance of not yet being lost, so a weighted share of
    events is the Kaplan-Meier or Aalen-Johansen risk. `among` takes that chance from some rows.
    """

    def __init__(self, time: Floats, status: Ints, horizon: float) -> None:
        self.horizon, self.time = horizon, np.minimum(time, np.nextafter(horizon, np.inf))
        self.event: Mask = (status == EVENT) & (time <= horizon)
        self.competing: Mask = (status == COMPETING) & (time <= horizon)
        # As in R, a tie with the horizon is lost, unless follow-up mostly ends there by design.
        tied = (status == CENSORED) & (time == horizon)
        ends_there = tied.sum() >= (time > horizon).sum()
        self.lost: Mask = (status == CENSORED) & (time < horizon) | (tied & ~ends_there)
        self.place: Ints = np.unique(self.time, return_inverse=True)[1]
        self.all: Mask = np.ones(len(time), dtype=bool)

    @cached_property
    def weights(self) -> Floats:
        return self.weights_among(self.all)

    @cached_property
    def risk(self) -> float:
        return self.risk_among(self.all)

    @property
    def is_reached(self) -> bool:
        """Whether the risk by the horizon can be known: the last patient in view is not lost."""
        return bool(self.time.size) and not self.lost[self.time == self.time.max()].any()

    @property
    def rests_on_a_few(self) -> bool:
        """Whether the last few in view stand for many who were lost. Intervals then fail."""
        if (~(self.lost | self.event | self.competing)).sum() >= FEWEST_AT_THE_HORIZON:
            return False
        others = float(self.weights @ ~self.event)
        return bool(self.weights.max(initial=0) > max(_LIGHT, _SLIGHT_SHARE * others))

    def weights_among(self, among: Mask) -> Floats:
        lost, later = self._lost_and_later(among)
        remains = np.cumprod(np.append(1, 1 - lost / np.maximum(lost + later, 1)))[self.place]
        weights = np.zeros(len(among))
        np.divide(1, remains, out=weights, where=among & ~self.lost)
        return weights

    def risk_among(self, among: Mask) -> float:
        return float(self.weights_among(among) @ self.event / max(among.sum(), 1))

    def influence(self, weighted: Floats, among: Mask | None = None) -> Floats:
        """Each row's part in a weighted sum, with what it does to the others' weights."""
        among = self.all if among is None else among
        lost, later = self._lost_and_later(among)
        mean_later = (weighted.sum() - np.cumsum(self._by_time(weighted))) / np.maximum(later, 1)
        mean_later[later == 0] = 0
        step = mean_later * lost / np.maximum(lost + later, 1)
        before = (np.cumsum(step) - step)[self.place]
        return np.asarray(weighted + among * (self.lost * (mean_later - step)[self.place] - before))

    def pseudo_values(self, among: Mask | None = None) -> Floats:
        """What stands for each row's 0 or 1 at the horizon. Their mean is the observed risk."""
        weights = self.weights if among is None else self.weights_among(among)
        return self.influence(weights * self.event, among)

    def observed(self, among: Mask, clusters: Ints | None = None) -> Estimate:
        """The risk by the horizon, with its interval."""
        values = self.pseudo_values(among)[among]
        rows = None if clusters is None else clusters[among]
        return share_with_interval(
            float(values.mean()), (values - values.mean()) / values.size, rows
        )

    def _by_time(self, values: Floats | Mask) -> Floats:
        return np.asarray(np.bincount(self.place, values), dtype=np.float64)

    def _lost_and_later(self, among: Mask) -> tuple[Floats, Floats]:
        """At each time. An event at the same time comes first, as it was seen."""
        return self._by_time(self.lost & among), among.sum() - np.cumsum(self._by_time(among))


def estimate_of(value: float, influence: Floats, clusters: Ints | None) -> Estimate:
    se = math.sqrt(influence @ influence)
    return wald(value, se, dependence=dependence(influence, clusters)) if se else point(value)


def share_with_interval(share: float, influence: Floats, clusters: Ints | None) -> Estimate:
    """The interval is symmetric on the logit scale."""
    if not 1e-9 < share < 1 - 1e-9:
        return point(round(share))
    ends = estimate_of(logit(share), influence / (share * (1 - share)), clusters).interval
    return Estimate(share, *map(float, expit(ends)))
