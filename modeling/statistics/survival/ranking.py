"""The AUC, the rates at a threshold and net benefit at a horizon, weighted for censoring."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from cohortwise.common.errors import CohortwiseError
from cohortwise.modeling.arrays import Floats, Mask
from cohortwise.modeling.statistics.clusters import among, counts_of, dependence, rarer
from cohortwise.modeling.statistics.discrimination import Ranking, harm
from cohortwise.modeling.statistics.estimates import (
    INDEPENDENT,
    UNKNOWN,
    Dependence,
    Estimate,
    point,
)
from cohortwise.modeling.statistics.survival.censoring import Censoring, share_with_interval


class CensoredRanking(Ranking):
    """Those with the event by the horizon, against those who reach it or have a competing event."""

    def __init__(
        self,
        follow_up: Censoring,
        score: ArrayLike,
        patients: ArrayLike | None = None,
        sites: ArrayLike | None = None,
    ) -> None:
        super().__init__(follow_up.event, score, patients, sites, follow_up.weights)
        self.follow_up, self.known = follow_up, ~follow_up.lost
        if not self.others:
            raise CohortwiseError(
                f"No patient reached the horizon, {follow_up.horizon:g}, without the event. "
                "Choose an earlier horizon."
            )

    @cached_property
    def rarer(self) -> int:
        return rarer(*counts_of(self.y[self.known], among(self.by_patient, self.known)))

    def influence(self, weighted: Floats) -> Floats:
        return self.follow_up.influence(weighted)

    def mean(self, of_events: Floats) -> float:
        return float(np.average(of_events, weights=self.weights[self.y == 1]))

    def delong(self, of_events: Floats, of_others: Floats) -> tuple[float, Dependence]:
        """Blanche and colleagues' standard error, which allows for the estimated weights."""
        if self.rarer < 2:
            return math.nan, INDEPENDENT
        centre, parts = self.mean(of_events), np.empty(self.y.size)
        parts[self.y == 1] = (of_events - centre) / self.events
        parts[self.y == 0] = (of_others - centre) / self.others
        influence = self.follow_up.influence(parts * self.weights)
        se = math.sqrt(influence @ influence * self.y.size / (self.y.size - 1))
        if self.by_patient is None or se < 1e-12:
            return se, INDEPENDENT
        found = dependence(influence, self.by_patient)
        return se, replace(found, df=min(found.df, self.rarer - 1))

    def share(self, right: Mask, rows: Mask, interval: bool) -> Estimate:
        weights = self.weights * rows
        if not weights.any():
            return UNKNOWN
        share = float(weights @ right / weights.sum())
        if not interval:
            return point(share)
        influence = self.follow_up.influence(weights * (right - share) / weights.sum())
        return share_with_interval(share, influence, self.by_site)

    def gains(self, flagged: Mask, threshold: float) -> Floats:
        """Vickers' form: the risk of the flagged is their own Kaplan-Meier or Aalen-Johansen."""
        events = self.follow_up.pseudo_values(flagged)
        return events - (flagged - events) * harm(threshold)

    def net_benefits(self, thresholds: Sequence[float], treat_all: bool = False) -> list[float]:
        benefits = []
        for threshold in thresholds:
            flagged = self.follow_up.all if treat_all else self.score >= threshold
            is_mixed = 0 < flagged.sum() < flagged.size
            risk = self.follow_up.risk_among(flagged) if is_mixed else self.follow_up.risk
            benefits.append(float(flagged.mean() * (risk - (1 - risk) * harm(threshold))))
        return benefits
