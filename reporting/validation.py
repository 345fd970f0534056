"""The shorter report of a saved model in new patients."""

from collections.abc import Sequence
from pathlib import Path

from cohortwise.modeling.risk_model import RiskModel
from cohortwise.modeling.validation.results import External
from cohortwise.reporting.document import Block, Document, Facts, Paragraph, Section
from cohortwise.reporting.names import RECALIBRATIONS, Names, uncapitalised
from cohortwise.reporting.privacy import RULE, count_of, patients_and_rows
from cohortwise.reporting.rendering import Report, write_document
from cohortwise.reporting.sections import groups, summary
from cohortwise.reporting.sections.external import external_blocks
from cohortwise.reporting.sections.performance import performance_blocks
from cohortwise.reporting.wording import percent, plural

_WHOSE = "the new patients"


def write_validation(
    external: External,
    model: RiskModel,
    folder: Path,
    *,
    outcome: str,
    facts: Sequence[tuple[str, str]],
    synthetic: bool,
    applied: str | None = None,
    notes: Sequence[str] = (),
) -> Report:
    """`facts` close the report. `applied` is the recalibration that was saved as a new model."""
    names, found = Names.of_model(model), external.as_is
    size = patients_and_rows(found.n).replace("patients", "new patients")
    opening: list[Block] = [summary.SYNTHETIC] if synthetic else []
    opening += summary.future_notice(model.inputs, names)
    opening.append(
        Paragraph(
            f"A saved model ({names.in_sentence([model.algorithm])}, "
            f"{plural(len(model.inputs), 'predictor')}) was applied to {size}. The outcome was "
            f"{uncapitalised(outcome)}, which occurred in {count_of(found.events, found.n)}.",
            "Patients.",
        )
    )
    opening.append(Paragraph(summary.external_in_words(external, _WHOSE), "Performance."))
    if applied:
        fit = external.recalibrations[applied]
        text = f"A new model was saved with the {RECALIBRATIONS[applied]} recalibration. "
        text += f"Its threshold is {percent(fit.threshold)}, "
        if fit.threshold == fit.equivalent_threshold:
            text += "which flags the same patients as before."
        elif fit.threshold == model.threshold:
            text += "as the study fixed it."
        else:
            text += "the event rate in these patients."
        opening.append(Paragraph(text, "Recalibration."))
    opening += summary.performance_notices({_WHOSE: found}) + summary.shift_notices(
        external, _WHOSE, names
    )
    opening += summary.site_notices(external.sites, f"In {_WHOSE}")
    sections = [
        Section("Summary", opening),
        Section("Performance", performance_blocks({"New patients": found}, model.threshold)),
        Section(
            "Differences and recalibration",
            external_blocks({_WHOSE: external}, model.training_rows, model.threshold, names),
        ),
        Section(
            "Across sites",
            groups.site_blocks("sites", f"of {_WHOSE}", external.sites) if external.sites else [],
        ),
        Section("Subgroups", groups.subgroup_blocks({_WHOSE: external.subgroups}, names)),
        Section("Notes", [Paragraph(note) for note in (*notes, RULE)]),
        Section("Provenance", [Facts(list(facts))]),
    ]
    title = f"{'Recalibration' if applied else 'Validation'} of a model of {uncapitalised(outcome)}"
    shown = [section for section in sections if section.blocks]
    return write_document(
        Document(title, "A saved model in new patients", shown, synthetic), folder
    )
