"""What the report calls models, features and periods."""

from datetime import date

from cohortwise.modeling.counts.baselines import LATEST_COUNT, POISSON, SEASONAL_NAIVE
from cohortwise.modeling.counts.fitting import MODIFIED
from cohortwise.modeling.counts.panel import Unit
from cohortwise.modeling.counts.results import CALL, Span
from cohortwise.reporting.wording import capitalised, decimals_for

_MODELS = {
    "svm": "support vector machine",
    LATEST_COUNT: "latest-count baseline",
    SEASONAL_NAIVE: "seasonal-naive baseline",
    POISSON: "Poisson baseline",
    "always_yes": "always-yes baseline",
    "always_no": "always-no baseline",
}
MEASURES = {
    "accuracy": "accuracy",
    "f1": "F1",
    "auc": "AUC",
    "mse": "MSE",
    "mae": "mean absolute error",
    "r2": "R²",
}


def model(name: str) -> str:
    plain = name.removeprefix(MODIFIED)
    return "modified " * (plain != name) + _MODELS.get(plain, plain.replace("_", " "))


def heading(name: str) -> str:
    return capitalised(model(name))


def feature(name: str) -> str:
    return f"Call of {model(name.removeprefix(CALL))}" if name.startswith(CALL) else name


def dates(span: Span, unit: Unit) -> str:
    def named(day: date) -> str:
        return f"{day:%B %Y}" if unit == "month" else f"the week of {day.day} {day:%B %Y}"

    return f"{named(span.first)} to {named(span.last)}"


def decimals(measure: str, size: float) -> int:
    return decimals_for(size) if measure in ("mse", "mae") else 2 if measure == "r2" else 3
