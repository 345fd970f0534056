"""Each measure of performance, declared once. Tables, plots and JSON loop over these."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from cohortwise.modeling.statistics.estimates import Estimate


@dataclass(frozen=True)
class Metric:
    """How a measure is named, printed, compared, pooled and drawn.

    Args:
        label: Its name in a table.
        decimals: None for three significant digits.
        ideal: Its value for a perfect model. Nearer is better.
        scale: Where its intervals are symmetric, and it is pooled.
        widening: What cross-validation adds to its variance: a constant, and a multiple of what it
            adds to the AUC's. None if no interval holds out of fold.
        short: Its name in a narrow column.
        axis: A reference line and the limits, if it is given for each site and subgroup.
        tells_events: Whether it depends on the event rate, and so would give a few events away.
        stored: Whether a whole set's is stored as an estimate, a number, or a number and KEY_ci.
    """

    label: str
    decimals: int | None = 2
    ideal: float = 1.0
    scale: Literal["plain", "logit", "percent"] = "plain"
    widening: tuple[float, float] | None = (0, 0)
    short: str = ""
    axis: tuple[float, float, float] | None = None
    tells_events: bool = True
    stored: Literal["estimate", "number", "with_ci"] = "estimate"

    def shortfall(self, value: float) -> float:
        return abs(value - self.ideal)


RATES = {
    # These two are precise enough to show each fold's own scale of risk.
    "sensitivity": Metric("Sensitivity", 2, 1, "logit", None, "Sens."),
    "specificity": Metric("Specificity", 2, 1, "logit", None, "Spec."),
    "ppv": Metric("PPV", 2, 1, "logit", (0, 0.5)),
    "npv": Metric("NPV", 2, 1, "logit", (0, 0.5)),
    "f1": Metric("F1", 2, 1, "logit", (0, 0.5)),
    "accuracy": Metric("Accuracy", 2, 1, "logit", (0, 0.8), "Acc."),
}
METRICS = {
    "auc": Metric("AUC", 3, 1, "logit", (0, 1), axis=(0.5, 0.3, 1), tells_events=False),
    "c_index": Metric("Harrell's C", 3, 1, "logit", (0, 1), "C", tells_events=False),
    "uno_c": Metric("Uno's C", 3, 1, "logit", (0, 1), tells_events=False),
    "average_precision": Metric("Average precision", 3, 1, "logit", (0.1, 0.5), "AP"),
    "brier": Metric("Brier score", 3, 0, "logit", (0, 0.3), "Brier", stored="with_ci"),
    "brier_without_predictors": Metric("Brier score without predictors", 3, 0, stored="number"),
    "mean_risk": Metric("Mean predicted risk", 1, math.nan, "percent", stored="number"),
    "observed": Metric("Observed risk", 1, math.nan, "percent", stored="with_ci"),
    "calibration_in_the_large": Metric("Calibration in the large", 2, 0, axis=(0, -3, 3)),
    "calibration_slope": Metric(
        "Calibration slope", widening=(0.5, 1), axis=(1, -0.5, 3), tells_events=False
    ),
    "calibration_intercept": Metric("Intercept, fitted with the slope", 2, 0, widening=(0.3, 0.8)),
    "expected_over_observed": Metric("Expected over observed events"),
    "ici": Metric("ICI", 3, 0, stored="number"),
    "ici_binned": Metric("ICI over 20 groups", 3, 0, stored="number"),
    "e50": Metric("E50", 3, 0),
    "e90": Metric("E90", 3, 0),
    "emax": Metric("Emax", 3, 0, stored="number"),
    **RATES,
    "net_benefit": Metric("Net benefit", 3, widening=(0, 0.5)),
    "mse": Metric("MSE", None, 0),
    "mae": Metric("Mean absolute error", None, 0),
    "r2": Metric("R²"),
}
BY_GROUP = {key: metric for key, metric in METRICS.items() if metric.axis}


@dataclass(frozen=True)
class Measured:
    """A result with an estimate of each of some `METRICS`, which is also an attribute."""

    estimates: Mapping[str, Estimate] = field(kw_only=True)

    def figures(self) -> dict[str, Any]:
        """The estimates as attributes and JSON give them."""
        return dict(self.estimates)

    def __getattr__(self, key: str) -> Any:
        if key.removesuffix("_ci") in METRICS and key in (figures := self.figures()):
            return figures[key]
        raise AttributeError(f"{type(self).__name__} has no attribute {key}")
