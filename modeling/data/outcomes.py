"""What happened to each row. All that depends on the kind of outcome is a method of its type."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from cohortwise.modeling.arrays import Floats, Ints, Mask
from cohortwise.modeling.statistics import calibration, elastic_net, logistic, one_stage
from cohortwise.modeling.statistics.clusters import among, counts_of, rarer
from cohortwise.modeling.statistics.discrimination import Ranking
from cohortwise.modeling.statistics.estimates import Estimate
from cohortwise.modeling.statistics.performance import Performance, performance
from cohortwise.modeling.statistics.pooling import Pooled
from cohortwise.modeling.statistics.risk_map import Link
from cohortwise.modeling.statistics.smoothing import SmoothCalibration, smooth_calibration


@dataclass(frozen=True)
class Outcome(ABC):
    """`events` is 1 for each row that was seen to have the event, and otherwise 0."""

    events: Ints

    link: ClassVar[Link]
    """The scale of its regressions, calibration and explanations."""
    ratio: ClassVar[str]
    """The column for the exponential of a coefficient."""
    chosen_by: ClassVar[Literal["auc", "brier"]]
    """The metric that chooses between algorithms."""

    @staticmethod
    def of(given: "Outcome | ArrayLike") -> "Outcome":
        return given if isinstance(given, Outcome) else YesOrNo(np.asarray(given, dtype=np.int64))

    def __len__(self) -> int:
        return len(self.events)

    @abstractmethod
    def __getitem__(self, rows: Ints | Mask) -> Self: ...

    @property
    @abstractmethod
    def known(self) -> Mask:
        """The rows of which it is known whether they had the event."""

    @property
    @abstractmethod
    def values(self) -> Floats:
        """What stands for each row's 0 or 1. Their mean is the observed risk."""

    @property
    @abstractmethod
    def columns(self) -> dict[str, Any]:
        """As a table of predictions has it."""

    @property
    @abstractmethod
    def residuals(self) -> Floats:
        """Of the regression with no predictor."""

    @property
    @abstractmethod
    def imputation_terms(self) -> Floats:
        """The columns that stand for it when gaps are imputed for inference."""

    @property
    def rate(self) -> float:
        """The observed risk."""
        return float(self.values.mean())

    @property
    def strata(self) -> Ints:
        """What folds and samples keep even."""
        return self.events + self.known

    @property
    def fewest(self) -> int:
        """The rows with the event, or those known to be without it if they are fewer."""
        return int(np.bincount(self.events[self.known], minlength=2).min())

    @property
    def is_followed(self) -> bool:
        """Whether enough rows were followed for long enough to judge risks by."""
        return True

    @property
    def contrasts(self) -> list[tuple[Mask, Ints]]:
        """Some rows, and a 0 or 1 for each, that no honest predictor tells apart all but fully."""
        return [(np.ones(len(self), dtype=bool), self.events)]

    @property
    def other_ends(self) -> dict[str, float]:
        """The shares of rows that were censored, or had a competing event, before the horizon."""
        return {}

    def in_words(self) -> str:
        """The events, for the terminal."""
        return f"{self.events.sum():,} ({self.rate:.1%})"

    def rarer(self, patients: Ints | None) -> int:
        """The same in patients, and none if too few were followed."""
        known = self.known & self.is_followed
        return rarer(*counts_of(self.events[known], among(patients, known))) if known.any() else 0

    def auc(self, score: ArrayLike) -> float:
        ranking = self.ranking(score)
        return ranking.mean(ranking.placements()[0])

    def merit(self, risk: Floats, by: Literal["auc", "brier"] | None = None) -> float:
        """Higher is better."""
        return self.auc(risk) if (by or self.chosen_by) == "auc" else -self.brier(risk)

    def smooth_calibration(self, risk: Floats) -> SmoothCalibration:
        return smooth_calibration(self.values, risk)

    def proportional_hazards(self, terms: Floats, owner: Ints) -> tuple[Floats, float] | None:
        """The p of each owner of terms, and of them all, where hazards are modelled."""
        return None

    @abstractmethod
    def ranking(
        self, score: ArrayLike, patients: ArrayLike | None = None, sites: ArrayLike | None = None
    ) -> Ranking: ...

    @abstractmethod
    def brier(self, risk: Floats) -> float: ...

    @abstractmethod
    def calibration_in_the_large(self, risk: Floats, clusters: Ints | None = None) -> Estimate: ...

    @abstractmethod
    def calibration_line(
        self, risk: Floats, clusters: Ints | None = None
    ) -> tuple[Estimate, Estimate]:
        """Intercept and slope."""

    @abstractmethod
    def pooled_calibration(
        self, risk: Floats, site: Ints, patients: Ints | None
    ) -> tuple[Pooled | None, Pooled | None]:
        """Calibration in the large, and the slope, at the average site."""

    def in_a_group(self, risk: Floats, patients: Ints | None) -> dict[str, Estimate]:
        """The measures of a site or subgroup that only this kind of outcome has."""
        return {}

    @abstractmethod
    def performance(self, risk: Floats, *arguments: Any, **options: Any) -> Performance:
        """Every measure, with the arguments of `statistics.performance`."""

    @abstractmethod
    def regression(self, predictors: Floats, ridge: float = 0.0) -> logistic.Regression | None:
        """Unpenalised. The predictors' coefficients come last, after any intercept."""

    @abstractmethod
    def penalised_path(
        self, z: Floats, l1_ratio: float, penalties: Floats
    ) -> tuple[Floats, Floats]:
        """Intercepts and coefficients, at each penalty."""

    @abstractmethod
    def deviance(self, scores: Floats, fitted: Ints, held_out: Ints) -> Floats:
        """Per held-out row, for each column of linear predictors."""


def joined(parts: Sequence[Outcome]) -> Outcome:
    """The rows of each part in turn."""
    arrays = (name for name, value in vars(parts[0]).items() if isinstance(value, np.ndarray))
    rows = {name: np.concatenate([getattr(each, name) for each in parts]) for name in arrays}
    return replace(parts[0], **rows)


@dataclass(frozen=True)
class YesOrNo(Outcome):
    link, ratio, chosen_by = "log-odds", "odds_ratio", "auc"

    def __getitem__(self, rows: Ints | Mask) -> Self:
        return type(self)(self.events[rows])

    @property
    def known(self) -> Mask:
        return np.ones(len(self), dtype=bool)

    @property
    def values(self) -> Floats:
        return self.events.astype(np.float64)

    @property
    def columns(self) -> dict[str, Any]:
        return {"outcome": self.events}

    @property
    def residuals(self) -> Floats:
        return self.values - self.rate

    @property
    def imputation_terms(self) -> Floats:
        return self.values

    def ranking(
        self, score: ArrayLike, patients: ArrayLike | None = None, sites: ArrayLike | None = None
    ) -> Ranking:
        return Ranking(self.events, score, patients, sites)

    def brier(self, risk: Floats) -> float:
        return float(np.mean((self.events - risk) ** 2))

    def calibration_in_the_large(self, risk: Floats, clusters: Ints | None = None) -> Estimate:
        return calibration.calibration_in_the_large(self.events, risk, clusters)

    def calibration_line(
        self, risk: Floats, clusters: Ints | None = None
    ) -> tuple[Estimate, Estimate]:
        return calibration.calibration_line(self.events, risk, clusters)

    def pooled_calibration(
        self, risk: Floats, site: Ints, patients: Ints | None
    ) -> tuple[Pooled | None, Pooled | None]:
        given = self.values, calibration.log_odds(risk), site, patients
        return one_stage.pooled_intercept(*given), one_stage.pooled_slope(*given)

    def performance(self, risk: Floats, *arguments: Any, **options: Any) -> Performance:
        return performance(self.events, risk, *arguments, **options)

    def regression(self, predictors: Floats, ridge: float = 0.0) -> logistic.Regression | None:
        return logistic.fit_logistic(self.events, predictors, ridge=ridge)

    def penalised_path(
        self, z: Floats, l1_ratio: float, penalties: Floats
    ) -> tuple[Floats, Floats]:
        return elastic_net.logistic_path(self.events, z, l1_ratio, penalties)

    def deviance(self, scores: Floats, fitted: Ints, held_out: Ints) -> Floats:
        log_odds = scores[held_out]
        losses = np.logaddexp(0, log_odds) - self.events[held_out, None] * log_odds
        return np.asarray(2 * losses.mean(axis=0))
