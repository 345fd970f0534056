"""What the report calls models, features and periods."""

from datetime import date

from cohortwise.modeling.counts.baselines import POISSON, SEASONAL_NAIVE
from cohortwise.modeling.counts.fitting import MODIFIED
from cohortwise.modeling.counts.panel import Unit
from cohortwise.modeling.counts.results import CALL, Span
from cohortwise.modeling.statistics.estimates import Estimate
from cohortwise.reporting.wording import capitalised, decimals_for, interval

_MODELS = {
    "svm": "support vector machine",
    SEASONAL_NAIVE: "seasonal-naive baseline",
    POISSON: "Poisson baseline",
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


def with_interval(value: Estimate, decimals: int | None = None) -> str:
    places = decimals_for(value.estimate) if decimals is None else decimals
    return interval(value.estimate, value.ci_low, value.ci_high, places)
