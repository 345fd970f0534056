"""From cause-specific hazards to the risk of the event by the horizon."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cohortwise.modeling.arrays import Floats, Ints
from cohortwise.modeling.statistics.calibration import log_hazard

_MOST_INTERVALS = 20
_EVENTS_PER_INTERVAL = 20
_SMALLEST_STEP = 1e-6


@dataclass(frozen=True)
class Incidence:
    """How each cause's hazard is shared out over intervals of follow-up, the event's first.

    The intervals hold many events each and have no times, so they tell of no patient. A `scores`
    array has a row for each cause, of each patient's log cumulative hazard by the horizon.
    """

    shares: Floats

    @classmethod
    def over_intervals(cls, shares: Floats, events: Ints) -> Self:
        """From each cause's share at every time, and the events of any cause at that time."""
        count = np.clip(events.sum() // _EVENTS_PER_INTERVAL, 1, _MOST_INTERVALS)
        count = count if len(shares) > 1 else 1
        before = np.cumsum(events) - events
        interval = np.minimum(before * count // max(events.sum(), 1), count - 1)
        summed = np.round([np.bincount(interval, each, count) for each in shares], 3)
        return cls(summed / summed.sum(axis=1, keepdims=True))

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
