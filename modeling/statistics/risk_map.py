"""A fitted recalibration as plain numbers, which reports show and saved models hold."""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from cohortwise.modeling.arrays import Floats
from cohortwise.modeling.settings.validation import Recalibration
from cohortwise.modeling.statistics.calibration import log_odds
from cohortwise.modeling.statistics.estimates import Estimate

FIXED_SLOPE = Estimate(1.0, math.nan, math.nan)


@dataclass(frozen=True)
class RiskMap:
    """Isotonic: straight lines through (`knots`, `levels`), flat beyond them. Otherwise:
    expit(intercept + slope * logit(risk held within `edge` of 0 and 1))."""

    method: Recalibration
    intercept: Estimate
    slope: Estimate
    edge: float
    knots: list[float] = field(default_factory=list)
    levels: list[float] = field(default_factory=list)

    def __call__(self, risk: ArrayLike) -> Floats:
        risk = np.asarray(risk, dtype=float)
        if self.method == "isotonic":
            return np.asarray(np.interp(risk, self.knots, self.levels))
        shifted = self.intercept.estimate + self.slope.estimate * log_odds(risk, self.edge)
        return np.asarray(expit(shifted))
