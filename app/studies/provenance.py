"""Where a table's rows came from, and each step that left some out."""

from dataclasses import replace

import pandas as pd

from cohortwise.common.feature_metadata import FeatureMetadata
from cohortwise.modeling.data.dataset import OUTCOME_KNOWN, Dataset, Exclusion, Provenance, not_met
from cohortwise.modeling.privacy.patients import count_left, count_rows
from cohortwise.modeling.settings.study import Study
from cohortwise.tables import Table

_AT_RISK = "Alive, in the ICU and known to qualify when the window ends"
_IN_TABLE = "Rows in the table"
_CONTINUATION = "continuation"
# Each value of `not_at_risk`, as a criterion and as a reason for exclusion.
_REASONS = {
    "died": ("Alive when the window ends", "Died"),
    "left_icu": ("Still in the ICU when the window ends", "Left the ICU, or in a step-down unit"),
    "not_yet_known": ("Known to qualify when the window ends", "Not yet known to be eligible"),
    _CONTINUATION: (
        "Not a continuation of a stay that is modelled",
        "Continuation of an included stay",
    ),
}


def provenance_of(table: Table, study: Study) -> Provenance:
    about = table.metadata or FeatureMetadata()
    steps: list[tuple[str, int]] = []
    for step in about.attrition:
        removed = steps[-1][1] - step["remaining"] if steps else 0
        left = count_left(step["remaining"], removed, step.get("patients_removed", removed))
        steps.append((step["step"], left))
    exclusions = {
        step: Exclusion(about.exclusions.get(step, not_met(step)), "cohort")
        for step, _ in steps[1:]
    }
    if steps and steps[-1][1] != len(table):
        exclusions[_IN_TABLE] = Exclusion("Removed from the table after extraction", "cohort")
    if not steps or _IN_TABLE in exclusions:
        steps.append((_IN_TABLE, len(table)))
    return Provenance(
        synthetic=table.synthetic,
        database=about.database,
        cohort=about.cohort,
        window=about.window,
        as_published=about.as_published or study.extraction.as_published,
        at_risk_only=study.data.at_risk_only,
        conventions=tuple(about.conventions),
        parameters=about.parameters,
        attrition=tuple(steps),
        exclusions=exclusions,
        time_zero=about.time_zero,
        follow_up=about.follow_up,
        population=about.population,
        methods=tuple(about.methods),
        caveats=_caveats(about, study),
        restrictions=study.data.restrict,
        column_caveats=tuple(about.caveats[name] for name in about.caveat_columns),
    )


def _caveats(about: FeatureMetadata, study: Study) -> tuple[str, ...]:
    """Without those that bear only on columns which the study does not use."""
    data, described = study.data, study.description.characteristics.values()
    used = {data.outcome, *data.predictors, *data.after_window, *study.validation.columns()}
    used |= {rule.column for rule in data.restrict}.union(*described)
    return tuple(
        text
        for name, text in about.caveats.items()
        if name not in about.caveat_columns or not used.isdisjoint(about.caveat_columns[name])
    )


def only_at_risk(dataset: Dataset, table: Table, at_risk: "pd.Series[bool]") -> Dataset:
    """The rows that are at risk. `not_at_risk` says at which step each other one is counted.

    `at_risk` has every row of the table, under the dataset's name for it.
    """
    kept, reasons = at_risk.loc[dataset.frame.index], None
    lost = ~kept & dataset.frame[dataset.outcome].eq(1)
    if table.find("not_at_risk"):
        reasons = table.text("not_at_risk").set_axis(at_risk.index).loc[kept.index].mask(kept)
        lost &= reasons.ne(_CONTINUATION)  # its event is counted with the stay that it continues
    events = int((lost | (kept & dataset.frame[dataset.outcome].eq(1))).sum())
    lost_events = count_rows(lost.to_numpy(), dataset.patients)
    dataset = replace(dataset, lost_events=lost_events, cohort_events=events)
    if reasons is not None:
        for reason, (step, excluded) in _REASONS.items():
            keep = reasons.loc[dataset.frame.index].ne(reason).to_numpy()
            dataset = dataset.narrowed(keep, step, Exclusion(excluded, "landmark"))
    excluded = "Died, left the ICU, or not yet known to be eligible"
    keep = kept.loc[dataset.frame.index].to_numpy()
    return dataset.narrowed(keep, _AT_RISK, Exclusion(excluded, "landmark"))


def with_known_outcome(dataset: Dataset) -> Dataset:
    known = dataset.frame[dataset.outcome].notna().to_numpy()
    dataset = dataset.narrowed(known, OUTCOME_KNOWN, Exclusion("Outcome not known"))
    return replace(dataset, frame=dataset.frame.astype({dataset.outcome: "int64"}))
