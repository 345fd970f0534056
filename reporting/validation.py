"""The shorter report of a saved model in new patients."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cohortwise.modeling.data.characteristics import Characteristics
from cohortwise.modeling.data.dataset import Provenance, SetSummary
from cohortwise.modeling.risk_model import RiskModel
from cohortwise.modeling.settings.outputs import FigureSettings
from cohortwise.modeling.statistics.estimates import Estimate
from cohortwise.modeling.statistics.table_one import TableOne
from cohortwise.modeling.validation.results import External, Skipped
from cohortwise.reporting.document import (
    Block,
    Document,
    Facts,
    Notice,
    Paragraph,
    References,
    Section,
)
from cohortwise.reporting.inline import see
from cohortwise.reporting.names import (
    Names,
    database_of,
    outcome_in_words,
    uncapitalised,
)
from cohortwise.reporting.rendering import Report, write_document
from cohortwise.reporting.rendering.pictures import USUAL
from cohortwise.reporting.sections import cautions, findings, groups, performance, table_one
from cohortwise.reporting.sections.closing import skipped_section
from cohortwise.reporting.sections.data_methods import as_paragraphs, data_methods
from cohortwise.reporting.sections.external import external_blocks
from cohortwise.reporting.sections.flow import flow_figures
from cohortwise.reporting.sections.methods import measures_in_words
from cohortwise.reporting.sections.patients import set_in_words
from cohortwise.reporting.wording import (
    NOT_CHECKED,
    listed,
    masking_note,
    percent,
    plural,
    with_ci,
)


@dataclass(frozen=True)
class ModelInUse:
    """A saved model, as it was used.

    `recalibration` describes one that it already held. `departures` say how the table differs
    from those it was made for. It `knows_its_rows` if it could check that the patients are new.
    """

    model: RiskModel
    developed_in: Provenance
    internal_auc: Estimate | None
    recalibration: str | None
    departures: Sequence[str]
    knows_its_rows: bool


@dataclass(frozen=True)
class Patients:
    """Those whom the model was tried on. `outcome` is one of the characteristics' columns."""

    summary: SetSummary
    characteristics: Characteristics
    table: TableOne
    outcome: str


def write_validation(
    external: External,
    used: ModelInUse,
    patients: Patients,
    folder: Path,
    *,
    date: str,
    facts: Sequence[tuple[str, str]],
    synthetic: bool,
    applied: str | None = None,
    notes: Sequence[str] = (),
    skipped: Sequence[Skipped] = (),
    figures: FigureSettings = USUAL,
) -> Report:
    """Write the report of shareable results. `facts` close it.

    `applied` is the recalibration that was saved as a new model.
    """
    model, summary = used.model, patients.summary
    names, own = Names.of_model(model), summary.name
    here = Names.of_sets([summary], patients.characteristics.columns, patients.outcome)
    names = replace(here, labels={**here.labels, **names.labels}, inputs=names.inputs)
    whose, sets = names.within(own), {names.set(own): external.as_is}
    state = "the recalibrated model" if used.recalibration else performance.AS_DEVELOPED
    opening: list[Block] = [cautions.SYNTHETIC] if synthetic else []
    opening += [*_notices(used, names), *_summary(external, used, summary, names, applied)]
    found = [
        *cautions.definition_notices([summary], names),
        *cautions.unknown_outcome_notices(summary, whose),
        *cautions.performance_notices({whose: external.as_is}),
        *cautions.shift_notices(external, whose, names),
        *cautions.site_notices(external.sites, f"In {whose}"),
    ]
    opening += [Section("Cautions", found)] if found else []
    benefit = performance.benefit_in_words({whose: external.as_is})
    body = [
        Section("Summary", opening),
        _patients(patients, model, names),
        Section(
            "Performance",
            [
                *([Paragraph(benefit)] if benefit else []),
                *performance.main_blocks(sets, model.threshold, names, state),
            ],
        ),
        _methods(external, patients, model, names, notes),
        Section("References", [References()]),
    ]
    sites = external.sites
    appendix = [
        Section(
            "Performance in detail", performance.further_blocks(sets, model.threshold, names, state)
        ),
        Section(
            "Differences and recalibration",
            external_blocks({own: external}, model.threshold, names),
        ),
        Section(
            "Across sites",
            groups.site_blocks("sites", f"in {whose}", sites, names) if sites else [],
        ),
        Section("Subgroups", groups.subgroup_blocks({whose: external.subgroups}, names)),
        skipped_section(skipped),
        Section("Provenance", [Facts(list(facts))]),
    ]
    title = f"{'Recalibration' if applied else 'Validation'} of a model of "
    title += outcome_in_words(model.outcome_label)
    title += f", tested on {names.outcome_in_sentence}" * (names.outcome != model.outcome_label)
    shown = [section for section in appendix if section.blocks]
    subtitle = f"A saved model in {whose} · {date}"
    return write_document(Document(title, subtitle, body, synthetic, shown), folder, figures)


def _notices(used: ModelInUse, names: Names) -> list[Notice]:
    notices = cautions.leakage_notices(used.model.inputs, names)
    if names.outcome != used.model.outcome_label:
        text = (
            f"The model predicts {outcome_in_words(used.model.outcome_label)}, but was tested here "
            f"against {names.outcome_in_sentence}. Unless the two mean the same, this is not a "
            "validation of the model, and its calibration does not apply."
        )
        notices.append(Notice(text, "Another outcome."))
    if used.departures:
        text = f"{' '.join(used.departures)} The model may do otherwise on data like its own."
        notices.append(Notice(text, "Not the data that the model was made for."))
    if not used.knows_its_rows:
        notices.append(Notice(NOT_CHECKED, "The patients may not be new."))
    return notices


def _summary(
    external: External, used: ModelInUse, summary: SetSummary, names: Names, applied: str | None
) -> list[Paragraph]:
    model, whose = used.model, names.within(summary.name)
    about = (
        f"The saved model predicts {outcome_in_words(model.outcome_label)} by "
        f"{names.in_sentence([model.algorithm])}, with {plural(len(model.inputs), 'predictor')}."
    )
    if source := database_of(used.developed_in):
        about += f" It was developed in {source}."
    if used.internal_auc:
        about += f" Its AUC in internal validation was {with_ci(used.internal_auc, 3)}."
    if used.recalibration:
        earlier = uncapitalised(used.recalibration)
        about += f" All its risks here include an earlier {earlier}."
    size = names.size(summary.n)
    size = size.replace("patients", "new patients") if used.knows_its_rows else size
    who = (
        f"It was applied to {size} in {whose}{see('Figure flow_1', 'Table table_1')}. The outcome "
        f"was {names.outcome_in_sentence}, which occurred in "
        f"{names.events(summary.events, summary.n)}."
    )
    found = findings.external_in_words(external, whose, see("Table performance"))
    paragraphs = [Paragraph(about, "Model."), Paragraph(who, "Patients.")]
    paragraphs.append(Paragraph(found, "Performance."))
    if applied:
        fit = external.recalibrations[applied]
        text = f"A new model was saved with the {fit.map.words} recalibration. "
        text += f"Its threshold is {percent(fit.threshold)}, "
        if fit.threshold == fit.equivalent_threshold:
            text += "which selects the same patients as before."
        elif fit.threshold == model.threshold:
            text += "as the study fixed it."
        else:
            text += "the event rate in these patients."
        paragraphs.append(Paragraph(text, "Recalibration."))
    return paragraphs


def _patients(patients: Patients, model: RiskModel, names: Names) -> Section:
    summary, table = patients.summary, patients.table
    text = set_in_words(summary, names, see("Figure flow_1"))
    text += f" {table_one.patients_in_words(table, names)}{see('Table table_1')}."
    rows = table_one.table_one_rows(patients.characteristics, model.names)
    described = table_one.by_outcome("table_1", table, names.within(summary.name), names, rows)
    flows = flow_figures([summary], ["Validation set"], names)
    return Section("Patients", [Paragraph(text), *flows, *[described] * bool(described.rows)])


def _methods(
    external: External, patients: Patients, model: RiskModel, names: Names, notes: Sequence[str]
) -> Section:
    used = [*model.names, *patients.characteristics.names, patients.outcome]
    tried = listed(each.map.words for each in external.recalibrations.values())
    methods = data_methods([patients.summary], names, used) | {
        "Validation": [
            "Risks were calculated by the saved model, with its own imputation of missing values "
            "and nothing refitted.",
            *measures_in_words([external.as_is], names),
            f"We then tried {tried} recalibration, each assessed by cross-validation."
            * bool(tried),
            masking_note(),
        ],
        "Notes on this run": list(notes),
    }
    return Section("Methods", as_paragraphs(methods))
