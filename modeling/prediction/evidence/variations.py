"""The study's sets of patients, changed in the one way that a sensitivity analysis asks."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from cohortwise.common.errors import CohortwiseError
from cohortwise.common.windows import parse_window
from cohortwise.modeling.data.dataset import Dataset
from cohortwise.modeling.data.restrictions import meets
from cohortwise.modeling.data.set_names import DEVELOPMENT
from cohortwise.modeling.prediction.evidence.other_tables import NEEDS_DATABASE
from cohortwise.modeling.prediction.evidence.refits import Sets
from cohortwise.modeling.settings.validation import OtherOutcome, Restriction
from cohortwise.modeling.validation.subgroups import column_of, numbers_of

_OTHER_OUTCOME = "(outcome)"


def with_outcome(sets: Sets, outcome: OtherOutcome) -> Sets:
    if sets[DEVELOPMENT].follow_up:
        raise CohortwiseError("A model of a time to an event has no form for a yes/no outcome.")

    def change(dataset: Dataset) -> Dataset:
        values = numbers_of(dataset, outcome.column)
        known = ~np.isnan(values)
        if outcome.above is None and not np.isin(values[known], (0, 1)).all():
            raise CohortwiseError(f"{outcome.column} is not yes or no. Say `above` which value.")
        event = values == 1 if outcome.above is None else values > outcome.above
        frame = dataset.frame.assign(**{_OTHER_OUTCOME: event.astype(int)})
        return replace(dataset, frame=frame[known], outcome=_OTHER_OUTCOME)

    changed = _each(sets, outcome.column, change)
    before, after = sets[DEVELOPMENT], changed[DEVELOPMENT]
    if np.array_equal(before.y, after.y):
        raise CohortwiseError("For these patients it is the same as the study's own outcome.")
    return changed


def restricted(sets: Sets, restriction: Restriction) -> Sets:
    def change(dataset: Dataset) -> Dataset:
        return dataset.take(meets(restriction, column_of(dataset, restriction.column)))

    changed = _each(sets, restriction.column, change)
    if all(len(dataset) == len(sets[name]) for name, dataset in changed.items()):
        raise CohortwiseError("Every patient in the study already meets the restriction.")
    return changed


def with_short_stays(sets: Sets, all_stays: Sets) -> Sets:
    """Also the stays that were not at risk when the window ended, as the papers model them."""
    if DEVELOPMENT not in all_stays:
        raise CohortwiseError(NEEDS_DATABASE)
    if sets[DEVELOPMENT].follow_up:
        raise CohortwiseError("Those stays have no time to an event from the window's end.")
    changed = {}
    for name in (name for name in sets if name in all_stays):
        whole, studied = all_stays[name], sets[name].frame.index
        known = whole.frame[whole.outcome].notna().to_numpy()
        changed[name] = whole.take(known & (whole.frame.index.isin(studied) | ~whole.at_risk))
    if all(len(dataset) == len(sets[name]) for name, dataset in changed.items()):
        raise CohortwiseError("The study already includes every short stay.")
    return changed


def common_patients(sets: Sets, others: Sequence[Sets]) -> Sets:
    """The patients whom every other table has, and who were at risk to the end of its window."""
    common = {}
    for name, dataset in sets.items():
        if all(name in other for other in others):
            kept = [dataset.frame.index.isin(_comparable(other[name], dataset)) for other in others]
            common[name] = dataset.take(np.logical_and.reduce(kept))
    if DEVELOPMENT not in common:
        raise CohortwiseError(NEEDS_DATABASE)
    return common


def with_predictors_from(sets: Sets, other: Sets, predictors: Sequence[str]) -> Sets:
    changed = {}
    for name, dataset in sets.items():
        source = other[name].frame
        taken = source.loc[dataset.frame.index, [each for each in predictors if each in source]]
        own = dataset.frame.drop(columns=list(predictors), errors="ignore")
        changed[name] = replace(dataset, frame=pd.concat([own, taken], axis=1))
    return changed


def _comparable(other: Dataset, own: Dataset) -> pd.Index:
    """Whoever was at risk when our window ended was in the ICU throughout any shorter one."""
    theirs, ours = other.provenance, own.provenance
    shorter = ours.at_risk_only and _hours(theirs.window) <= _hours(ours.window)
    index = other.frame.index
    return index[other.at_risk] if theirs.at_risk_only and not shorter else index


def _hours(window: str | None) -> float:
    return (window and parse_window(window).hours) or math.nan


def _each(sets: Sets, column: str, change: Callable[[Dataset], Dataset]) -> dict[str, Dataset]:
    """An external set without the column is left out; the development set must have it."""
    return {
        name: change(dataset)
        for name, dataset in sets.items()
        if name == DEVELOPMENT or (column in dataset.frame and dataset.frame[column].notna().any())
    }
