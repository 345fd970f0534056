"""The shorter report of a saved model in new patients."""

from collections.abc import Sequence
from pathlib import Path

from cohortwise.modeling.data.dataset import SetSummary
from cohortwise.modeling.risk_model import RiskModel
from cohortwise.modeling.validation.results import External
from cohortwise.reporting.document import Block, Document, Facts, Notice, Paragraph, Section
from cohortwise.reporting.names import Names, uncapitalised
from cohortwise.reporting.rendering import Report, write_document
from cohortwise.reporting.sections import cautions, findings, groups
from cohortwise.reporting.sections.external import external_blocks
from cohortwise.reporting.sections.performance import main_blocks
from cohortwise.reporting.wording import (
    NOT_CHECKED,
    capitalised,
    masking_note,
    patients_and_rows,
    percent,
    plural,
)


def write_validation(
    external: External,
    model: RiskModel,
    folder: Path,
    *,
    outcome: str,
    facts: Sequence[tuple[str, str]],
    synthetic: bool,
    table: SetSummary,
    are_new: bool,
    applied: str | None = None,
    notes: Sequence[str] = (),
) -> Report:
    """Write the report of shareable results. `facts` close it.

    `applied` is the recalibration that was saved as a new model. `are_new` says that the patients
    were checked against those who shaped the model.
    """
    names, found = Names.of_model(model), external.as_is
    patients = "new patients" if are_new else "patients"
    whose = "the new patients" if are_new else "these patients"
    size = patients_and_rows(found.n).replace("patients", patients)
    opening: list[Block] = [cautions.SYNTHETIC] if synthetic else []
    opening += cautions.leakage_notices(model.inputs, names)
    opening += [] if are_new else [Notice(NOT_CHECKED, "The patients may not be new.")]
    modelled = uncapitalised(names.outcome)
    of_another = f" of {modelled}" * (outcome != names.outcome)
    opening.append(
        Paragraph(
            f"A saved model{of_another} ({names.in_sentence([model.algorithm])}, "
            f"{plural(len(model.inputs), 'predictor')}) was applied to {size}. The outcome was "
            f"{uncapitalised(outcome)}, which occurred in {names.events(found.events, found.n)}.",
            "Patients.",
        )
    )
    opening.append(Paragraph(findings.external_in_words(external, whose), "Performance."))
    if applied:
        fit = external.recalibrations[applied]
        text = f"A new model was saved with the {fit.map.words} recalibration. "
        text += f"Its threshold is {percent(fit.threshold)}, "
        if fit.threshold == fit.equivalent_threshold:
            text += "which flags the same patients as before."
        elif fit.threshold == model.threshold:
            text += "as the study fixed it."
        else:
            text += "the event rate in these patients."
        opening.append(Paragraph(text, "Recalibration."))
    opening += cautions.unknown_outcome_notices(table, "the table")
    opening += cautions.performance_notices({whose: found}) + cautions.shift_notices(
        external, whose, names
    )
    opening += cautions.site_notices(external.sites, f"In {whose}")
    sections = [
        Section("Summary", opening),
        Section("Performance", main_blocks({capitalised(patients): found}, model.threshold, names)),
        Section(
            "Differences and recalibration",
            external_blocks({whose: external}, model.threshold, names),
        ),
        Section(
            "Across sites",
            groups.site_blocks("sites", f"of {whose}", external.sites, names)
            if external.sites
            else [],
        ),
        Section("Subgroups", groups.subgroup_blocks({whose: external.subgroups}, names)),
        Section("Notes", [Paragraph(note) for note in (*notes, masking_note())]),
        Section("Provenance", [Facts(list(facts))]),
    ]
    title = f"{'Recalibration' if applied else 'Validation'} of a model of {modelled}"
    shown = [section for section in sections if section.blocks]
    return write_document(
        Document(
            title,
            f"A saved model in {whose.removeprefix('the ')}",
            shown,
            synthetic,
        ),
        folder,
    )
