"""A fitted recalibration as plain numbers, which reports show and saved models hold."""

import math
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from cohortwise.modeling.arrays import Floats
from cohortwise.modeling.settings.validation import Recalibration
from cohortwise.modeling.statistics.calibration import log_hazard, log_odds, risk_from_log_hazard
from cohortwise.modeling.statistics.estimates import Estimate

Link = Literal["log-odds", "log-hazard"]
LINKS = {"log-odds": (log_odds, expit), "log-hazard": (log_hazard, risk_from_log_hazard)}
FIXED_SLOPE = Estimate(1.0, math.nan, math.nan)


@dataclass(frozen=True)
class RiskMap:
    """A map from risks to risks. Isotonic: straight lines through (`knots`, `levels`).

    Otherwise a line on the `scale`, of the risk held within `edge` of 0 and 1.
    """

    method: Recalibration
    intercept: Estimate
    slope: Estimate
    edge: float
    knots: list[float] = field(default_factory=list)
    levels: list[float] = field(default_factory=list)
    scale: Link = "log-odds"

    @property
    def words(self) -> str:
        """What it is called before the word recalibration."""
        if self.scale == "log-hazard":
            return "baseline-only" if self.method == "intercept" else "baseline-and-slope"
        return "intercept-only" if self.method == "intercept" else self.method

    def __call__(self, risk: ArrayLike) -> Floats:
        risk = np.asarray(risk, dtype=float)
        if self.method == "isotonic":
            return np.asarray(np.interp(risk, self.knots, self.levels))
        link, back = LINKS[self.scale]
        return np.asarray(
            back(self.intercept.estimate + self.slope.estimate * link(risk, self.edge))
        )
