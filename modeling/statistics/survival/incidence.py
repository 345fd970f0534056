"""From cause-specific hazards to the risk of the event by the horizon."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cohortwise.modeling.arrays import Floats, Ints
from cohortwise.modeling.privacy.limit import min_count
from cohortwise.modeling.statistics.calibration import log_hazard
from cohortwise.modeling.statistics.survival.cox import RiskSets

_MOST_INTERVALS = 20
_MOST_STEPS, _SETTLED = 50, 1e-4
_SMALLEST_STEP = 1e-6


@dataclass(frozen=True)
class Incidence:
    """How each cause's hazard is shared out over intervals of follow-up, the event's first.

    The intervals hold many events of each cause and have no times, so they tell of no patient. A
    `scores` array has a row for each cause, of each patient's log cumulative hazard by the horizon.
    """

    shares: Floats

    def risk(self, scores: Floats) -> Floats:
        """In each interval, the event takes its share of those who leave."""
        hazards = np.exp(np.clip(scores, -100, 50))
        risk, remaining = np.zeros(hazards.shape[1]), np.ones(hazards.shape[1])
        for shares in self.shares.T[self.shares.any(axis=0)]:
            total = shares @ hazards
            leaving = remaining * -np.expm1(-total)
            risk += leaving * shares[0] * hazards[0] / total
            remaining -= leaving
        return risk.clip(0, 1)

    def log_hazard(self, scores: Floats) -> Floats:
        """log(-log(1 - risk)), which with one cause is its score."""
        return scores[0] if len(scores) == 1 else log_hazard(self.risk(scores), 1e-15)

    def rates(self, base: Floats, scores: Floats) -> Floats:
        """For each cause, its Shapley share of a change in `log_hazard`, per unit of score."""
        if len(scores) == 1:
            return np.ones_like(scores)
        start = np.broadcast_to(base[:, None], scores.shape)
        steps = np.where(abs(scores - start) < _SMALLEST_STEP, _SMALLEST_STEP, scores - start)
        neither, first, second, both = (
            self.log_hazard(start + steps * np.array(moved)[:, None])
            for moved in ((0, 0), (1, 0), (0, 1), (1, 1))
        )
        shares = first - neither + both - second, second - neither + both - first
        return np.asarray(np.array(shares) / (2 * steps))


def interval_hazards(causes: Sequence[RiskSets], scores: Floats) -> Floats:
    """Each cause's baseline hazard in each interval, at which `Incidence.risk` fits these rows.

    They maximise the likelihood of how each row leaves each interval. A sum of each cause's own
    steps would not do: it makes risks too low where times are tied, as whole days are.
    """
    place = causes[0].place
    events = np.array([np.bincount(each.at, minlength=each.times) for each in causes])
    interval = _intervals(events)
    count, own = int(interval[-1]) + 1, interval[place]
    left = np.any([each.event for each in causes], axis=0)

    def by_interval(values: Floats | Ints, where: Ints) -> Floats:
        return np.array([np.bincount(where, each, count) for each in values])

    # A censored row is exposed to the part of its interval's hazard that came by its time.
    steps = events.sum(axis=0) / np.cumsum(np.bincount(place)[::-1])[::-1]
    whole = np.bincount(interval, steps)
    part = (np.cumsum(steps) - (np.cumsum(whole) - whole)[interval]) / whole[interval]
    relative = np.exp(np.clip(scores, -100, 50))
    ending = by_interval(relative, own)
    exposed = np.cumsum(ending[:, ::-1], axis=1)[:, ::-1] - ending
    exposed += by_interval(relative * part[place] * ~left, own)

    observed, relative, own = by_interval(events, interval), relative[:, left], own[left]
    hazards = observed / (exposed + by_interval(relative, own) / 2)
    for _ in range(_MOST_STEPS):
        total = (hazards[:, own] * relative).sum(axis=0).clip(_SMALLEST_STEP, 500)
        stayed = 1 / total - 1 / np.expm1(total)  # the part of the interval, on average
        earlier, hazards = hazards, observed / (exposed + by_interval(relative * stayed, own))
        if np.allclose(hazards, earlier, rtol=_SETTLED, atol=0):
            break
    return np.asarray(hazards)


def _intervals(events: Ints) -> Ints:
    """Each time's interval, from each cause's events at each time."""
    so_far = np.cumsum(events, axis=1)
    totals = so_far[:, -1:]
    # Both causes count alike, so that the rarer has intervals where its events come.
    passed = (so_far / totals).mean(axis=0)
    marks = np.arange(1, _MOST_INTERVALS) / _MOST_INTERVALS
    interval, used = np.zeros(events.shape[1], dtype=np.int64), np.zeros_like(totals)
    for last in np.searchsorted(passed, marks):
        here = so_far[:, last, None]
        if min((here - used).min(), (totals - here).min()) >= min_count():
            interval[last + 1 :] += 1
            used = here
    return interval
