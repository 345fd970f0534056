"""The published figures beside ours, the analyses that were not done, and provenance."""

from collections.abc import Sequence

from cohortwise.modeling.data.dataset import SetSummary
from cohortwise.modeling.data.set_names import DEVELOPMENT, INTERNAL
from cohortwise.modeling.execution.stages import RunRecord
from cohortwise.modeling.prediction.results import StudyResults
from cohortwise.modeling.settings.study import PublishedCohort, Study
from cohortwise.modeling.statistics.metrics import METRICS
from cohortwise.modeling.statistics.performance import Performance
from cohortwise.modeling.validation.results import Skipped
from cohortwise.reporting.document import Facts, Paragraph, Section, Table
from cohortwise.reporting.names import Names, database_of
from cohortwise.reporting.wording import (
    NOT_AVAILABLE,
    capitalised,
    count,
    count_of,
    fixed,
    measure,
)


def published_section(results: StudyResults, names: Names) -> Section:
    title, paper, development = (
        "Beside the published study",
        results.study.published,
        results.development,
    )
    if paper is None:
        return Section(title, [])
    own = development.sets[DEVELOPMENT]
    rows = [
        ["Algorithm", names.label(paper.algorithm), names.label(development.model.algorithm)],
        ["Predictors", str(paper.predictors), str(len(development.model.inputs))],
        ["Cross-validated AUC", fixed(paper.cv_auc, 3), fixed(results.cv_auc, 3)],
        [f"Development (ours: {names.set(own.name)})"],
        *_sizes(paper.development, own.n, own.events, names),
        [f"Internal validation (ours: {names.within(INTERNAL)})"],
        *_measures(paper.development, results.evidence.internal),
    ]
    for name, external in results.evidence.external.items():
        kind = capitalised(names.validation(name))
        rows.append([f"{kind}, before recalibration (ours: {names.set(name)})"])
        rows += _sizes(paper.external, external.as_is.n, external.as_is.events, names)
        rows += _measures(paper.external, external.as_is)
    origin = own.provenance
    if results.synthetic:
        why = "Our figures come from synthetic data, so they neither confirm nor contradict it."
    elif origin.database and origin.at_risk_only and not origin.looking_ahead:
        why = (
            "We use only what was known when the window ended, in patients still at risk then, so "
            "a smaller cohort and a lower AUC are to be expected."
        )
    else:
        why = "Differences can come from the data, and from choices that the paper leaves open."
    ours = "This study" + " (synthetic)" * results.synthetic
    table = Table("published", "Published results and ours.", ["", "Published", ours], rows)
    return Section(
        title, [Paragraph(f"The protocol follows {paper.citation.rstrip('.')}. {why}"), table]
    )


def _sizes(paper: PublishedCohort, n: int, events: int, names: Names) -> list[list[str]]:
    theirs = count_of(paper.events, paper.patients) if paper.events else NOT_AVAILABLE
    return [
        [
            "  Patients",
            count(paper.patients),
            count(n) if names.noun == "patients" else names.size(n),
        ],
        ["  Events", theirs, count_of(events, n)],
    ]


def _measures(paper: PublishedCohort, ours: Performance) -> list[list[str]]:
    return [
        [f"  {METRICS[key].label}", fixed(theirs, 3), measure(key, ours.estimates[key])]
        for key, theirs in paper
        if theirs and key in ours.estimates
    ]


def skipped_section(skipped: Sequence[Skipped]) -> Section:
    reasons: dict[str, list[str]] = {}
    for each in skipped:
        reasons.setdefault(each.reason, []).append(each.analysis)
    rows = [["; ".join(analyses), reason] for reason, analyses in reasons.items()]
    caption = "Analyses that these data do not allow."
    table = Table("not_done", caption, ["Analysis", "Why not"], rows, text_columns=2)
    return Section("Analyses not done", [table] if rows else [])


def provenance_section(
    study: Study, run: RunRecord, sets: Sequence[SetSummary], names: Names
) -> Section:
    facts = [
        ("Study", f"{study.name}, at {run.effort} effort, with seed {study.seed}"),
        ("Finished", f"{run.finished[:16].replace('T', ' ')} UTC"),
    ]
    for dataset in sets:
        origin = dataset.provenance
        text = "A table"
        if origin.database:
            timing = "with later information" if origin.looking_ahead else "as known at the time"
            timing = "as published" if origin.as_published else timing
            text = f"Cohort {origin.cohort} of {database_of(origin)}, "
            text += f"window {origin.window}, timed {timing}"
        text += ", synthetic" * origin.synthetic + f"; {names.size(dataset.n)}."
        given = {**origin.parameters, **origin.set_alone}
        settings = ", ".join(f"{name} = {value}" for name, value in given.items())
        facts.append(
            (names.set(dataset.name), f"{text} Parameters: {settings}." if settings else text)
        )
    facts.append(("Software", ", ".join(f"{name} {each}" for name, each in run.versions.items())))
    return Section("Provenance", [Facts(facts)])
