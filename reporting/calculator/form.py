"""The calculator's page, with its form and its words, whichever way it gets its risks."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from cohortwise.common.windows import parse_window
from cohortwise.modeling.risk_model import RiskModel
from cohortwise.modeling.settings.outputs import CalculatorSettings
from cohortwise.modeling.statistics.risk_map import RiskMap
from cohortwise.reporting.calculator.fields import Field
from cohortwise.reporting.document import Notice
from cohortwise.reporting.names import outcome_in_words, uncapitalised, window_in_words
from cohortwise.reporting.rendering.html import TEMPLATES

_FIELDS_ON_A_SCREEN = 20


def render_page(
    model: RiskModel,
    fields: Sequence[Field],
    numbers: Mapping[str, Any],
    *,
    title: str,
    settings: CalculatorSettings,
    notices: Sequence[Notice],
    about: str,
    leading: Sequence[str] = (),
) -> str:
    """`numbers` are for the script: the scale, the recalibrations and, unless served, the model.

    `leading` has the predictors in order of importance, if that is known.
    """
    order = list(leading or model.names)
    return TEMPLATES.get_template("calculator.html").render(
        title=title,
        outcome=outcome_in_words(model.outcome_label),
        purpose=purpose(model, settings),
        window=model.provenance.window and window_in_words(model.provenance),
        notices=[*notices, *(Notice(each, "Definition.") for each in model.provenance.caveats)],
        fields=sorted(enumerate(fields), key=lambda pair: order.index(pair[1].name)),
        is_ranked=bool(leading) and len(fields) > _FIELDS_ON_A_SCREEN,
        is_served="members" not in numbers,
        about=about,
        model={**numbers, "fields": list(map(asdict, fields)), "threshold": model.threshold},
    )


def purpose(model: RiskModel, settings: CalculatorSettings) -> str:
    """What the risk is of, for whom, and at what moment."""
    origin = model.provenance
    patients = "patients like those on whom the model was developed"
    moment, condition = "once the values below are known", ""
    if origin.window:
        patients = origin.population or f"ICU patients of the cohort “{origin.cohort}”"
        moment = "once the ICU stay has ended"
        if hours := parse_window(origin.window).hours:
            start = uncapitalised(origin.time_zero or "ICU admission")
            moment = f"{hours:g} hour{'s' * (hours != 1)} after {start}"
            condition = " if they are then alive and still in the ICU" * origin.at_risk_only
    return (
        f"For {settings.patients or patients}, this is the risk of "
        f"{outcome_in_words(model.outcome_label)}, predicted {settings.moment or moment}"
        f"{condition}."
    )


def recalibration(setting: str, risk_map: RiskMap, threshold: float) -> dict[str, Any]:
    """For the script. `setting` names the patients on whom it was fitted."""
    name = f"{setting}, {risk_map.words} recalibration"
    entry = {"name": name, "threshold": threshold}
    if risk_map.method == "isotonic":
        return entry | {"knots": risk_map.knots, "levels": risk_map.levels}
    line = {"intercept": risk_map.intercept.estimate, "slope": risk_map.slope.estimate}
    return entry | line | {"edge": risk_map.edge, "scale": risk_map.scale}
