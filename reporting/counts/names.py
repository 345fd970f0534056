"""What the report calls models, features and periods."""

import re
from collections.abc import Mapping
from datetime import date

from cohortwise.modeling.counts.baselines import LATEST_COUNT, POISSON, SEASONAL_NAIVE
from cohortwise.modeling.counts.fitting import MODIFIED
from cohortwise.modeling.counts.learners import CLASSIFIERS, REGRESSORS
from cohortwise.modeling.counts.panel import Unit
from cohortwise.modeling.counts.results import CALL, Span
from cohortwise.reporting.wording import capitalised

_MODELS = {
    **{name: each.label.lower() for name, each in (CLASSIFIERS | REGRESSORS).items()},
    LATEST_COUNT: "latest-count baseline",
    SEASONAL_NAIVE: "seasonal-naive baseline",
    POISSON: "Poisson baseline",
    "always_yes": "always-yes baseline",
    "always_no": "always-no baseline",
}


def model(name: str) -> str:
    plain = name.removeprefix(MODIFIED)
    return "modified " * (plain != name) + _MODELS[plain]


def heading(name: str) -> str:
    return capitalised(model(name))


def feature(name: str, labels: Mapping[str, str]) -> str:
    """A column's label stands in for it, also where the feature is its lag or its logarithm."""
    if name.startswith(CALL):
        return f"Occurrence predicted by {model(name.removeprefix(CALL))}"
    if name in labels or not (lagged := re.fullmatch(r"(log )?(.*)( \(\d+ \w+ earlier\))", name)):
        return labels.get(name, name)
    log, column, lag = lagged.groups("")
    return f"{labels[column]}{', log' * bool(log)}{lag}" if column in labels else name


def dates(span: Span, unit: Unit) -> str:
    def named(day: date) -> str:
        return f"{day:%B %Y}" if unit == "month" else f"the week of {day.day} {day:%B %Y}"

    return f"{named(span.first)} to {named(span.last)}"
