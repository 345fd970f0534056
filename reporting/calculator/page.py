"""calculator.html: one static file that holds the model and makes no request."""

from pathlib import Path

from cohortwise.modeling.checks.shift import spreads_of
from cohortwise.modeling.data.set_names import INTERNAL, TRAINING
from cohortwise.modeling.prediction.results import StudyResults
from cohortwise.modeling.privacy.patients import least_rows
from cohortwise.reporting.calculator.export import export
from cohortwise.reporting.calculator.fields import fields_of
from cohortwise.reporting.calculator.form import recalibration, render_page
from cohortwise.reporting.document import Notice
from cohortwise.reporting.names import Names
from cohortwise.reporting.sections.cautions import SYNTHETIC, leakage_notices
from cohortwise.reporting.sections.findings import algorithm_in_words
from cohortwise.reporting.wording import (
    listed,
    patients_and_rows,
    with_ci,
)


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
    notices = [SYNTHETIC] * results.synthetic + leakage_notices(model.inputs, names)
    if numbers := export(model, training, others, least):
        recalibrations = [
            recalibration(names.set(name), each.map, each.threshold)
            for name, external in evidence.external.items()
            for each in external.recalibrations.values()
        ]
    else:
        notices.append(_reference_notice(results, names))
        model, recalibrations = development.reference, []
        numbers = export(model, training, others, least) or {}
    page = render_page(
        model,
        fields_of(model, spreads_of(model.inputs, training, development.training.patients)),
        numbers | {"recalibrations": recalibrations},
        title=results.study.title,
        settings=results.study.calculator,
        notices=notices,
        about=_about(shared, names, model.algorithm if model is development.reference else None),
        leading=[each.column for each in evidence.explanation.importance],
    )
    file.write_text(page, encoding="utf-8")


def _reference_notice(results: StudyResults, names: Names) -> Notice:
    model, plain = results.development.model, results.development.reference
    return Notice(
        f"The study's model ({names.in_sentence([model.algorithm])}) has no form that a page can "
        "hold without patients' rows. So this page holds a "
        f"plain {names.in_sentence([plain.algorithm])} on the same predictors. Its risks differ "
        "from those in the report, whose performance and recalibrations do not apply to it.",
        "Not the study's own model.",
    )


def _about(results: StudyResults, names: Names, plain: str | None) -> str:
    """`plain` is the reference regression, if the page holds that."""
    development, evidence = results.development, results.evidence
    algorithm = names.in_sentence([plain]) if plain else algorithm_in_words(results, names)
    text = (
        f"The model is {algorithm}, fitted to {patients_and_rows(development.sets[TRAINING].n)} "
        f"in {names.within(development.databases[0].name)}."
    )
    if not plain:
        aucs = [f"{with_ci(evidence.internal.auc)} in {names.within(INTERNAL)}"]
        aucs += [
            f"{with_ci(e.as_is.auc)} in {names.within(n)}" for n, e in evidence.external.items()
        ]
        text += f" Its AUC, with the 95% confidence interval, was {listed(aucs)}."
    return text + " It was fitted at quick effort, as a trial." * (results.run.effort == "quick")
