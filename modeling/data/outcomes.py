"""What happened to each row. All that depends on the kind of outcome is a method of its type."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from cohortwise.modeling.arrays import Floats, Ints, Mask
from cohortwise.modeling.statistics import calibration, discrimination, logistic, one_stage
from cohortwise.modeling.statistics.estimates import Estimate
from cohortwise.modeling.statistics.performance import Performance, performance
from cohortwise.modeling.statistics.pooling import Pooled
from cohortwise.modeling.statistics.smoothing import SmoothCalibration, smooth_calibration


@dataclass(frozen=True)
class Outcome:
    """Yes or no. `events` is 1 or 0 for each row, and serves to count and to stratify."""

    events: Ints

    @staticmethod
    def of(given: "Outcome | ArrayLike") -> "Outcome":
        return given if isinstance(given, Outcome) else Outcome(np.asarray(given, dtype=np.int64))

    def __len__(self) -> int:
        return len(self.events)

    def __getitem__(self, rows: Ints | Mask) -> Self:
        return type(self)(self.events[rows])

    @property
    def target(self) -> Any:
        """What an estimator is fitted to."""
        return self.events

    @property
    def rate(self) -> float:
        """The observed risk."""
        return float(self.events.mean())

    @property
    def imputation_terms(self) -> Floats:
        """The columns that stand for it when gaps are imputed for inference."""
        return self.events.astype(np.float64)

    def ranking(
        self, score: ArrayLike, patients: ArrayLike | None = None, sites: ArrayLike | None = None
    ) -> discrimination.Ranking:
        return discrimination.Ranking(self.events, score, patients, sites)

    def auc(self, score: ArrayLike) -> float:
        return float(self.ranking(score).placements()[0].mean())

    def brier(self, risk: Floats) -> float:
        return float(np.mean((self.events - risk) ** 2))

    def calibration_in_the_large(self, risk: Floats, clusters: Ints | None = None) -> Estimate:
        return calibration.calibration_in_the_large(self.events, risk, clusters)

    def calibration_line(
        self, risk: Floats, clusters: Ints | None = None
    ) -> tuple[Estimate, Estimate]:
        return calibration.calibration_line(self.events, risk, clusters)

    def smooth_calibration(self, risk: Floats) -> SmoothCalibration:
        return smooth_calibration(self.events, risk)

    def pooled_calibration(
        self, risk: Floats, site: Ints, patients: Ints | None
    ) -> tuple[Pooled | None, Pooled | None]:
        """Calibration in the large, and the slope, at the average site."""
        given = self.events.astype(np.float64), calibration.log_odds(risk), site, patients
        return one_stage.pooled_intercept(*given), one_stage.pooled_slope(*given)

    def performance(self, risk: Floats, *arguments: Any, **options: Any) -> Performance:
        """Every measure, with the arguments of `statistics.performance`."""
        return performance(self.events, risk, *arguments, **options)

    def regression(self, predictors: Floats, ridge: float) -> logistic.Regression | None:
        return logistic.fit_logistic(self.events, predictors, ridge=ridge)
