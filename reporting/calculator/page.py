"""calculator.html: one static file that holds the model and makes no request."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from cohortwise.modeling.data.set_names import INTERNAL, TRAINING
from cohortwise.modeling.prediction.results import StudyResults
from cohortwise.modeling.privacy.patients import least_rows
from cohortwise.modeling.validation.results import Recalibrated
from cohortwise.reporting.calculator.export import export
from cohortwise.reporting.calculator.fields import RESEARCH_ONLY, field_for
from cohortwise.reporting.document import Notice
from cohortwise.reporting.names import RECALIBRATIONS, Names, uncapitalised, window_in_words
from cohortwise.reporting.rendering.html import TEMPLATES
from cohortwise.reporting.sections.summary import SYNTHETIC, future_notice
from cohortwise.reporting.wording import (
    listed,
    patients_and_rows,
    with_ci,
)

_FIELDS_ON_A_SCREEN = 20


def write_calculator(results: StudyResults, shared: StudyResults, file: Path) -> None:
    """The model is exported from `results`. Every word and figure comes from `shared`."""
    development, evidence = results.development, shared.evidence
    model, training, names = (
        development.model,
        development.training.frame,
        Names.of_study(development),
    )
    others = [scored.dataset.frame for scored in development.external.values()]
    others += [] if development.test is None else [development.test.frame]
    least = least_rows(development.training.patients)
    notices = [SYNTHETIC] * results.synthetic + future_notice(model.inputs, names)
    if numbers := export(model, training, others, least):
        recalibrations = [
            _recalibration(f"{names.set(name)}, {RECALIBRATIONS[method]} recalibration", each)
            for name, external in evidence.external.items()
            for method, each in external.recalibrations.items()
        ]
    else:
        notices.append(_reference_notice(results, names))
        model, recalibrations = development.reference, []
        numbers = export(model, training, others, least) or {}
    leading = [each.column for each in evidence.explanation.importance]
    fields = [field_for(item) for item in model.inputs]
    data = numbers | {
        "fields": [asdict(field) for field in fields],
        "threshold": model.threshold,
        "recalibrations": recalibrations,
    }
    page = TEMPLATES.get_template("calculator.html").render(
        title=results.study.title,
        outcome=uncapitalised(names.outcome),
        research_only=RESEARCH_ONLY,
        notices=notices,
        fields=sorted(enumerate(fields), key=lambda pair: leading.index(pair[1].name)),
        is_long=len(fields) > _FIELDS_ON_A_SCREEN,
        about=_about(shared, names, is_reference=model is development.reference),
        model=data,
    )
    file.write_text(page, encoding="utf-8")


def _recalibration(name: str, recalibrated: Recalibrated) -> dict[str, Any]:
    risk_map = recalibrated.map
    entry = {"name": name, "threshold": recalibrated.threshold}
    if risk_map.method == "isotonic":
        return entry | {"knots": risk_map.knots, "levels": risk_map.levels}
    line = {"intercept": risk_map.intercept.estimate, "slope": risk_map.slope.estimate}
    return entry | line | {"edge": risk_map.edge}


def _reference_notice(results: StudyResults, names: Names) -> Notice:
    model = results.development.model
    return Notice(
        f"The study's model ({names.in_sentence([model.algorithm])}) has no form that a page can "
        "hold without patients' rows. So this page holds a "
        "plain logistic regression on the same predictors. Its risks differ from those in the "
        "report, whose performance and recalibrations do not apply to it.",
        "Not the study's own model.",
    )


def _about(results: StudyResults, names: Names, is_reference: bool) -> str:
    development, evidence = results.development, results.evidence
    algorithm = (
        "logistic regression" if is_reference else names.in_sentence([development.model.algorithm])
    )
    text = (
        f"The model is {algorithm}, fitted to {patients_and_rows(development.sets[TRAINING].n)} "
        f"in {names.within(development.databases[0].name)}."
    )
    if (origin := development.databases[0].provenance).window:
        text += f" Enter values from {window_in_words(origin)}."
    if not is_reference:
        aucs = [f"{with_ci(evidence.internal.auc)} in {names.within(INTERNAL)}"]
        aucs += [
            f"{with_ci(e.as_is.auc)} in {names.within(n)}" for n, e in evidence.external.items()
        ]
        text += f" Its AUC, with the 95% confidence interval, was {listed(aucs)}."
    return text + " It was fitted at quick effort, as a trial." * (results.run.effort == "quick")
