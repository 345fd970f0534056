"""The opening summary, in plain words, and what should worry the reader."""

import math
from collections.abc import Mapping, Sequence

from cohortwise.modeling.data.dataset import SetSummary
from cohortwise.modeling.data.inputs import Input
from cohortwise.modeling.data.set_names import DEVELOPMENT, INTERNAL, TRAINING
from cohortwise.modeling.prediction.results import StudyResults
from cohortwise.modeling.privacy.patients import patients_in
from cohortwise.modeling.statistics.performance import ADVISED_EVENTS, Performance
from cohortwise.modeling.validation.results import External
from cohortwise.modeling.validation.sites import LARGE_OFFSET, AcrossSites, GroupPerformance
from cohortwise.reporting.document import Block, Notice, Paragraph, Section
from cohortwise.reporting.names import RECALIBRATIONS, Names, uncapitalised, window_in_words
from cohortwise.reporting.sections.groups import miscalibrated_in_words
from cohortwise.reporting.sections.performance import has_few_events
from cohortwise.reporting.wording import (
    capitalised,
    count,
    count_of,
    fixed,
    is_masked,
    listed,
    patients_and_rows,
    percent,
    plural,
    span,
    with_ci,
)

SYNTHETIC = Notice(
    "The patients were made up by a generator. The figures show what the software does, and say "
    "nothing about real patients.",
    "Synthetic data.",
)

# A fault in calibration is named when it is beyond chance and also large enough to matter.
_FAIR_SLOPES = (0.8, 1.25)
_LARGE_FALL = 0.05
_LARGE_VIF = 10


def summary_section(results: StudyResults, names: Names) -> Section:
    development, evidence = results.development, results.evidence
    blocks: list[Block] = [SYNTHETIC] if results.synthetic else []
    blocks += future_notice(development.model.inputs, names)
    blocks += [
        Paragraph(_who(results, names), "Patients."),
        Paragraph(_model(results, names), "Model."),
    ]
    internal = performance_in_words(evidence.internal, names.within(INTERNAL))
    blocks.append(Paragraph(internal, "Internal validation."))
    if evidence.held_out_sites and not evidence.held_out_sites.across.overall.too_few:
        blocks.append(Paragraph(_left_out(evidence.held_out_sites.across), "At a new site."))
    for name, external in evidence.external.items():
        blocks.append(
            Paragraph(external_in_words(external, names.within(name)), "External validation.")
        )
    if evidence.timing:
        gains = [
            "+" * (each.from_the_future.difference.estimate > 0)
            + f"{with_ci(each.from_the_future.difference, 3)} in {names.within(each.set)}"
            for each in evidence.timing.results
        ]
        text = "Timing the features as published, instead of as they were known, changed the AUC by"
        blocks.append(Paragraph(f"{text} {listed(gains)}.", "Use of the future."))
    if worries := _worries(results, names):
        blocks.append(Section("What should worry the reader", worries))
    return Section("Summary", blocks)


def future_notice(inputs: Sequence[Input], names: Names) -> list[Notice]:
    late = [item.name for item in inputs if item.known == "after_window"]
    text = (
        "The model uses what was not yet known at the moment of prediction: "
        f"{names.in_sentence(late)}. Its performance here overstates what it can do at the bedside."
    )
    return [Notice(text, "Features from after the window.")] if late else []


def _who(results: StudyResults, names: Names) -> str:
    own, *externals = results.development.databases
    text = (
        f"The model was developed on {_size(own)} from {names.within(own.name)}. The outcome was "
        f"{uncapitalised(names.outcome)}, which occurred in {count_of(own.events, own.n)}."
    )
    others = [
        f"{_size(each)} from {names.within(each.name)}, where it occurred in "
        f"{count_of(each.events, each.n)}"
        for each in externals
    ]
    return f"{text} Validation used {'; and '.join(others)}." if others else text


def _size(each: SetSummary) -> str:
    if each.provenance.database and patients_in(each.n) == each.n:
        return f"{count(each.n)} ICU stays"
    text = patients_and_rows(each.n).replace("rows from", "rows of")
    return text.replace("rows", "ICU stays") if each.provenance.database else text


def _model(results: StudyResults, names: Names) -> str:
    development = results.development
    comparison, origin = development.comparison, development.sets[DEVELOPMENT].provenance
    leading = [each.column for each in results.evidence.explanation.importance]
    text = f"The model is {names.in_sentence([comparison.chosen])} with "
    text += plural(len(leading), "predictor")
    if origin.window and not results.after_window:
        text += f" from {window_in_words(origin)}"
    text += f", led by {names.in_sentence(leading[:3])}. "
    text += f"Its cross-validated AUC was {fixed(development.cv_auc, 3)}"
    if (rivals := len(comparison.summary)) > 1 and results.study.comparison.final is None:
        text += f", with the best of {rivals} algorithms chosen inside each fold"
    elif comparison.chosen != comparison.winner:
        text += f", not the best of the {rivals} algorithms compared"
    return f"{text}. An AUC of 0.5 is chance and 1 is perfect."


def performance_in_words(performance: Performance, whose: str) -> str:
    auc, slope = performance.auc, performance.calibration_slope
    text = f"In {whose} the AUC was {fixed(auc.estimate, 3)}"
    text += f" (95% CI {span(auc.ci_low, auc.ci_high, 3)}). " if math.isfinite(auc.ci_low) else ". "
    if has_few_events(performance):
        return text + "There are too few events to say more."
    text += (
        f"The mean predicted risk was {percent(performance.mean_risk)} against "
        f"{percent(performance.events / performance.n)} observed"
    )
    text += f", and the calibration slope was {with_ci(slope)}." if slope.known else "."
    if (point := performance.at_threshold) and not is_masked(point.tp):
        text += (
            f" Acting at a risk of {percent(point.threshold)} would catch "
            f"{percent(point.sensitivity.estimate, 0)} of events, and flag "
            f"{percent(1 - point.specificity.estimate, 0)} of the other patients."
        )
    return text


def _left_out(across: AcrossSites) -> str:
    overall = across.overall
    text = (
        f"When each of the {across.count:,} sites was scored by a model developed without it, "
        f"the AUC was {with_ci(overall.auc, 3)} over all of them"
    )
    text += f", and {with_ci(across.auc.mean, 3)} within sites." if across.auc else "."
    if overall.calibration_slope.known:
        text += f" The calibration slope was {with_ci(overall.calibration_slope)}."
    return text


def external_in_words(external: External, whose: str) -> str:
    text = performance_in_words(external.as_is, whose)
    if external.recalibrated and not has_few_events(external.as_is):
        method = RECALIBRATIONS[next(iter(external.recalibrations))]
        text += (
            f" {capitalised(method)} recalibration took the mean error in risk (ICI) from "
            f"{fixed(100 * external.as_is.ici, 1)} to {fixed(100 * external.recalibrated.ici, 1)} "
            "percentage points."
        )
    return text


def _worries(results: StudyResults, names: Names) -> list[Block]:
    development, evidence = results.development, results.evidence
    notices: list[Block] = []
    if results.run.effort == "quick":
        text = "Folds, grids and bootstraps were cut down. Run at full effort before you publish."
        notices.append(Notice(text, "Quick effort."))
    origin = development.sets[DEVELOPMENT].provenance
    if origin.as_published:
        text = "The features count results and diagnoses that were not yet known, as in the paper."
        notices.append(Notice(text, "Timed as published."))
    if origin.window and not origin.at_risk_only:
        text = "Patients who had already left or died when the window ended are included."
        notices.append(Notice(text, "Not only those at risk."))
    for each in development.databases:
        notices += unknown_outcome_notices(each, names.within(each.name))
    needed = development.description.sample_size
    if patients_in(development.sets[TRAINING].n) < needed.n:
        text = (
            f"Riley's criteria call for {needed.n:,} patients for "
            f"{plural(needed.parameters, 'candidate term')}, and the training set has "
            f"{patients_and_rows(development.sets[TRAINING].n)}. The model may be overfitted "
            "and its choice of predictors unstable."
        )
        notices.append(Notice(text, "Small training set."))
    vif = development.description.vif
    if overlapping := list(vif.index[vif > _LARGE_VIF]):
        text = (
            f"Some predictors largely repeat others ({names.in_sentence(overlapping, 3)}). That "
            "does not spoil the risks, but their separate effects may have the wrong size or sign."
        )
        notices.append(Notice(text, "Overlapping predictors."))
    if not evidence.external:
        text = "The model has not been tried on patients from another source, where most do worse."
        notices.append(Notice(text, "No external validation."))
    sets = {names.within(INTERNAL): evidence.internal}
    sets |= {names.within(name): each.as_is for name, each in evidence.external.items()}
    notices += performance_notices(sets)
    if evidence.held_out_sites:
        notices += _left_out_notices(evidence.held_out_sites.across, evidence.internal)
    else:
        notices += site_notices(evidence.internal_sites, f"In {names.within(INTERNAL)}")
    for name, external in evidence.external.items():
        if (fall := evidence.internal.auc.estimate - external.as_is.auc.estimate) > _LARGE_FALL:
            text = f"The AUC is {fixed(fall)} lower in {names.within(name)} than internally."
            notices.append(Notice(text, "Weaker elsewhere."))
        notices += site_notices(external.sites, f"In {names.within(name)}")
        notices += shift_notices(external, names.within(name), names)
    return notices


def unknown_outcome_notices(summary: SetSummary, whose: str) -> list[Notice]:
    if not is_masked(share := summary.unknown_outcomes):
        return []
    amount = "some" if math.isnan(share) else "about " * share.text[0].isdigit() + share.text
    text = (
        f"In {whose}, {amount} of the rows were left out because their outcome is not known. If "
        "those patients differ from the rest, the event rate, the risks and the performance are "
        "biased."
    )
    return [Notice(text, "Unknown outcomes.")]


def _left_out_notices(across: AcrossSites, internal: Performance) -> list[Notice]:
    notices, overall = [], across.overall
    aucs = [overall.auc.estimate, *([across.auc.mean.estimate] if across.auc else [])]
    if internal.auc.estimate - min(aucs) > _LARGE_FALL:
        text = (
            f"With sites left out the AUC is {fixed(min(aucs))}, against "
            f"{fixed(internal.auc.estimate)} internally. Expect the lower figure at a new site."
        )
        notices.append(Notice(text, "Weaker at a new site."))
    if faults := _calibration_faults(overall):
        text = f"With sites left out, risks are {listed(faults)}."
        notices.append(Notice(text, "Poor calibration at a new site."))
    return notices + site_notices(across, "With sites left out")


def site_notices(across: AcrossSites | None, setting: str) -> list[Notice]:
    """The sites where calibration fails. `setting` begins the sentence."""
    if across is None or not across.miscalibrated or across.overall.too_few:
        return []
    text = f"{setting}, risks were {miscalibrated_in_words(across)}. Recalibrate before local use."
    return [Notice(text, "Calibration fails at some sites.")]


def performance_notices(sets: Mapping[str, Performance]) -> list[Notice]:
    notices = []
    few = [whose for whose, p in sets.items() if has_few_events(p) or p.rarer < ADVISED_EVENTS]
    if few:
        text = (
            f"In {listed(few)}, fewer than {ADVISED_EVENTS} patients had the rarer outcome, so the "
            "estimates are imprecise."
        )
        notices.append(Notice(text, "Too few events."))
    if unproven := [whose for whose, each in sets.items() if _may_be_chance(each)]:
        text = f"In {listed(unproven)}, the model was not shown to rank better than chance."
        notices.append(Notice(text, "No clear discrimination."))
    judged = {whose: each for whose, each in sets.items() if not has_few_events(each)}
    faults = {whose: listed(_calibration_faults(each)) for whose, each in judged.items()}
    if poor := [f"In {whose}, risks are {fault}." for whose, fault in faults.items() if fault]:
        notices.append(Notice(" ".join(poor), "Poor calibration."))
    return notices


def _may_be_chance(performance: Performance) -> bool:
    auc = performance.auc
    is_perfect = auc.estimate == 1 and not has_few_events(performance)  # and so has no interval
    return not (auc.ci_low > 0.5 or is_perfect)


def _calibration_faults(performance: Performance | GroupPerformance) -> list[str]:
    offset, slope = performance.calibration_in_the_large, performance.calibration_slope
    faults = []
    if abs(offset.estimate) > LARGE_OFFSET and offset.ci_low * offset.ci_high > 0:
        side = "high" if offset.estimate < 0 else "low"
        faults.append(f"too {side} on average (calibration in the large {fixed(offset.estimate)})")
    if slope.estimate < _FAIR_SLOPES[0] and slope.ci_high < 1:
        faults.append(f"too extreme (slope {fixed(slope.estimate)})")
    if slope.estimate > _FAIR_SLOPES[1] and slope.ci_low > 1:
        faults.append(f"too close to the average (slope {fixed(slope.estimate)})")
    return faults


def shift_notices(external: External, whose: str, names: Names) -> list[Notice]:
    warnings = [
        names.label(shift.column) + shift.warning.removeprefix(shift.column)
        for shift in external.shifts
        if shift.warning
    ]
    text = " ".join(warnings)
    return [Notice(text, f"Predictors that look different in {whose}.")] if warnings else []
