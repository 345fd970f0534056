"""The opening summary."""

from cohortwise.modeling.data.set_names import INTERNAL, TEST
from cohortwise.modeling.prediction.results import StudyResults
from cohortwise.reporting.document import Block, Paragraph, Section
from cohortwise.reporting.inline import see
from cohortwise.reporting.names import Names, landmark_in_words, window_in_words
from cohortwise.reporting.sections import cautions, findings
from cohortwise.reporting.wording import capitalised, fixed


def summary_section(results: StudyResults, names: Names) -> Section:
    development, evidence = results.development, results.evidence
    blocks: list[Block] = [cautions.SYNTHETIC] if results.synthetic else []
    blocks += cautions.leakage_notices(development.model.inputs, names)
    internal = findings.performance_in_words(
        evidence.internal, names.within(INTERNAL), see("Table performance")
    )
    blocks += [
        Paragraph(_who(results, names), "Patients."),
        Paragraph(_model(results, names), "Model."),
        Paragraph(internal, "Internal validation."),
    ]
    if (held_out := evidence.held_out_sites) and not held_out.across.overall.too_few:
        blocks.append(Paragraph(findings.left_out_in_words(held_out.across), "At a new site."))
    for number, (name, external) in enumerate(evidence.external.items(), 1):
        text = findings.external_in_words(external, names.within(name), number=number)
        blocks.append(Paragraph(text, f"{capitalised(names.validation(name))}."))
    if evidence.timing:
        blocks.append(Paragraph(findings.leakage_in_words(evidence.timing, names), "Data leakage."))
    if notices := cautions.study_notices(results, names):
        blocks.append(Section("Cautions", notices))
    return Section("Summary", blocks)


def _who(results: StudyResults, names: Names) -> str:
    own, *externals = results.development.databases
    at_risk = own.provenance.at_risk_only and landmark_in_words(own.provenance)
    text = (
        f"The model was developed on {names.size(own.n)} in {names.within(own.name)}"
        + (f", still at risk {at_risk}" if at_risk else "")
        + f"{see('Figure flow_1', 'Table table_1')}. The outcome was {names.outcome_in_sentence}, "
        f"which occurred in {names.events(own.events, own.n)}."
    )
    others: dict[str, list[str]] = {}
    for each in externals:
        others.setdefault(capitalised(names.validation(each.name)), []).append(
            f"{names.size(each.n)} in {names.within(each.name)}, where it occurred in "
            f"{names.events(each.events, each.n)}"
        )
    return " ".join([text, *(f"{kind} used {'; and '.join(o)}." for kind, o in others.items())])


def _model(results: StudyResults, names: Names) -> str:
    origin = results.development.databases[0].provenance
    text = f"{findings.model_in_words(results, names)}{see('Table predictors')}."
    if origin.window and not results.after_window:
        text += f" All are known by the end of {window_in_words(origin)}."
    if TEST in results.development.sets:
        auc = fixed(results.cv_auc, 3)
        text += f" The cross-validated AUC in the training set was {auc}{see('Table algorithms')}."
    return f"{text} An AUC (area under the ROC curve) of 0.5 is chance, and 1 is perfect."
