"""An outcome with a time, which may be censored or forestalled by a competing event."""

import math
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from cohortwise.modeling.arrays import Floats, Ints, Mask
from cohortwise.modeling.data.outcomes import Outcome
from cohortwise.modeling.statistics.clusters import among, clusters_of
from cohortwise.modeling.statistics.discrimination import Ranking
from cohortwise.modeling.statistics.estimates import Estimate
from cohortwise.modeling.statistics.logistic import Regression
from cohortwise.modeling.statistics.performance import Performance
from cohortwise.modeling.statistics.pooling import Pooled
from cohortwise.modeling.statistics.survival import calibration, cox
from cohortwise.modeling.statistics.survival.censoring import EVENT, Censoring
from cohortwise.modeling.statistics.survival.concordance import concordance
from cohortwise.modeling.statistics.survival.performance import performance
from cohortwise.modeling.statistics.survival.ranking import CensoredRanking

STATUS = "(status)"
_FEWEST_TO_CONTRAST = 20


@dataclass(frozen=True)
class FollowUp:
    """The column of times, and the horizon in its unit. `competing` are values of the outcome.

    In a dataset's frame the column `STATUS` says how each time ended. An infinite horizon takes
    all of the follow-up.
    """

    time: str
    horizon: float
    unit: str = ""
    competing: tuple[str, ...] = ()
    competing_label: str = ""
    from_window_end: bool = False

    @property
    def span(self) -> str:
        """Such as 5 years."""
        return self.at(self.horizon)

    def at(self, time: float) -> str:
        number = f"{time:,.10g}"
        if not self.unit:
            return f"{number} units of {self.time}"
        return f"{number} {self.unit.removesuffix('s') if time == 1 else self.unit}"


@dataclass(frozen=True)
class TimeToEvent(Outcome):
    """`events` are those by the horizon. `status` is 0 for censored, 1 for the event, and 2 for a
    competing one."""

    time: Floats
    status: Ints
    horizon: float

    link, ratio, chosen_by = "log-hazard", "hazard_ratio", "brier"

    @classmethod
    def at(cls, horizon: float, time: ArrayLike, status: ArrayLike) -> Self:
        time, status = np.asarray(time, np.float64), np.asarray(status, np.int64)
        return cls(((status == EVENT) & (time <= horizon)).astype(np.int64), time, status, horizon)

    def __getitem__(self, rows: Ints | Mask) -> Self:
        return type(self)(self.events[rows], self.time[rows], self.status[rows], self.horizon)

    @property
    def censoring(self) -> Censoring:
        return Censoring(self.time, self.status, self.horizon)

    @property
    def causes(self) -> list[cox.RiskSets]:
        """Follow-up to the horizon: for the event, and then for any that competes."""
        cut = self.censoring
        ends = [cut.event, cut.competing] if cut.competing.any() else [cut.event]
        return [cox.RiskSets(cut.time, each) for each in ends]

    @property
    def risk_sets(self) -> cox.RiskSets:
        cut = self.censoring
        return cox.RiskSets(cut.time, cut.event)

    @property
    def known(self) -> Mask:
        """Nobody, where follow-up stops short of the horizon: those with an event would mislead."""
        cut = self.censoring
        return ~cut.lost & cut.is_reached

    @property
    def values(self) -> Floats:
        return self.censoring.pseudo_values()

    @property
    def columns(self) -> dict[str, Any]:
        return {"outcome": self.events, "time": self.time, "status": self.status}

    @property
    def residuals(self) -> Floats:
        return self.risk_sets.residuals(np.zeros(len(self)))

    @property
    def imputation_terms(self) -> Floats:
        """Each cause's event and Nelson-Aalen hazard (White and Royston, 2009).

        The hazard's log marks the earliest events, whose values lie far out in a skewed column.
        """
        terms: list[Floats | Mask] = []
        for cause in self.causes:
            hazard = cause.expected(np.zeros(len(self)))
            early = np.log(hazard + 1 / len(self))
            terms += [cause.event, hazard, early, cause.event * early]
        return np.column_stack(terms)

    @property
    def is_followed(self) -> bool:
        return not self.censoring.rests_on_a_few

    @property
    def contrasts(self) -> list[tuple[Mask, Ints]]:
        """Also each two ways for follow-up to end, since a column may record one at any time."""
        ends = np.flatnonzero(np.bincount(self.status) >= _FEWEST_TO_CONTRAST)
        pairs = [(np.isin(self.status, pair), pair[1]) for pair in combinations(ends, 2)]
        return [
            *super().contrasts,
            *((rows, 1 * (self.status[rows] == end)) for rows, end in pairs),
        ]

    @property
    def other_ends(self) -> dict[str, float]:
        cut = self.censoring
        return {"censored": float(cut.lost.mean()), "competing": float(cut.competing.mean())}

    def in_words(self) -> str:
        cut = self.censoring
        competed = f"; a competing event first: {cut.competing.sum():,}" * bool(cut.competing.any())
        if math.isinf(self.horizon):
            return f"{self.events.sum():,}{competed}"
        return (
            f"{self.events.sum():,} (a risk of {self.rate:.1%}){competed}; censored before the "
            f"horizon: {cut.lost.sum():,}"
        )

    def proportional_hazards(self, terms: Floats, owner: Ints) -> tuple[Floats, float] | None:
        return cox.proportional_hazards(self.risk_sets, terms, owner)

    def ranking(
        self, score: ArrayLike, patients: ArrayLike | None = None, sites: ArrayLike | None = None
    ) -> Ranking:
        return CensoredRanking(self.censoring, score, patients, sites)

    def brier(self, risk: Floats) -> float:
        return float(np.mean(self.censoring.weights * (self.events - risk) ** 2))

    def calibration_in_the_large(self, risk: Floats, clusters: Ints | None = None) -> Estimate:
        return calibration.calibration_in_the_large(self.censoring, risk, clusters)

    def calibration_line(
        self, risk: Floats, clusters: Ints | None = None
    ) -> tuple[Estimate, Estimate]:
        return calibration.calibration_line(self.censoring, risk, clusters)

    def pooled_calibration(
        self, risk: Floats, site: Ints, patients: Ints | None
    ) -> tuple[Pooled | None, Pooled | None]:
        sites = np.split(np.argsort(site, kind="stable"), np.cumsum(np.bincount(site))[:-1])
        return calibration.pooled_calibration(
            [(self[at].censoring, risk[at], clusters_of(among(patients, at))) for at in sites]
        )

    def in_a_group(self, risk: Floats, patients: Ints | None) -> dict[str, Estimate]:
        return {"c_index": concordance(self.censoring, risk, patients)}

    def performance(self, risk: Floats, *arguments: Any, **options: Any) -> Performance:
        return performance(self.time, self.status, self.horizon, risk, *arguments, **options)

    def regression(self, predictors: Floats, ridge: float = 0.0) -> Regression | None:
        return cox.fit_cox(self.risk_sets, predictors, ridge)

    def penalised_path(
        self, z: Floats, l1_ratio: float, penalties: Floats
    ) -> tuple[Floats, Floats]:
        path = cox.penalised_path(self.risk_sets, z, l1_ratio, penalties.tolist())
        return np.zeros(len(path)), path

    def deviance(self, scores: Floats, fitted: Ints, held_out: Ints) -> Floats:
        """Verweij and van Houwelingen's: a small fold has too few risk sets of its own."""
        whole, part = self.risk_sets, self[fitted].risk_sets
        losses = [whole.loss(each) - part.loss(each[fitted]) for each in scores.T]
        return np.asarray(2 * np.array(losses) / len(held_out))
