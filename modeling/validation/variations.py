"""The study's sets of patients, changed in the one way that a sensitivity analysis asks."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from cohortwise.common.errors import CohortwiseError
from cohortwise.modeling.dataset import Dataset
from cohortwise.modeling.inputs import as_numbers
from cohortwise.modeling.validation.extras import DEVELOPMENT
from cohortwise.modeling.validation.settings import OtherOutcome, Restriction
from cohortwise.modeling.validation.subgroups import column_of
from cohortwise.modeling.validation.trials import Sets

_OTHER_OUTCOME = "(outcome)"


def with_outcome(sets: Sets, outcome: OtherOutcome) -> Sets:
    def change(dataset: Dataset) -> Dataset:
        values = as_numbers(column_of(dataset, outcome.column), outcome.column)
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
    low = -np.inf if restriction.at_least is None else restriction.at_least
    high = np.inf if restriction.at_most is None else restriction.at_most

    def change(dataset: Dataset) -> Dataset:
        values = as_numbers(column_of(dataset, restriction.column), restriction.column)
        return dataset.take((values >= low) & (values <= high))

    changed = _each(sets, restriction.column, change)
    if all(len(dataset) == len(sets[name]) for name, dataset in changed.items()):
        raise CohortwiseError("Every patient in the study already meets the restriction.")
    return changed


def common_patients(sets: Sets, others: Sequence[Sets]) -> Sets:
    """The patients whom every other table has, and has at risk unless it is as published."""
    common = {}
    for name, dataset in sets.items():
        if all(name in other for other in others):
            kept = [dataset.frame.index.isin(_modelled(other[name])) for other in others]
            common[name] = dataset.take(np.logical_and.reduce(kept))
    if DEVELOPMENT not in common:
        raise CohortwiseError("It needs a database to extract from, and the study has a table.")
    return common


def with_predictors_from(sets: Sets, other: Sets, predictors: Sequence[str]) -> Sets:
    changed = {}
    for name, dataset in sets.items():
        source = other[name].frame
        taken = source.loc[dataset.frame.index, [each for each in predictors if each in source]]
        own = dataset.frame.drop(columns=list(predictors), errors="ignore")
        changed[name] = replace(dataset, frame=pd.concat([own, taken], axis=1))
    return changed


def _modelled(dataset: Dataset) -> pd.Index:
    frame = dataset.frame
    if dataset.provenance.as_published or "at_risk" not in frame:
        return frame.index
    return frame.index[frame["at_risk"].fillna(False).to_numpy(bool)]


def _each(sets: Sets, column: str, change: Callable[[Dataset], Dataset]) -> dict[str, Dataset]:
    """An external set without the column is left out; the development set must have it."""
    return {
        name: change(dataset)
        for name, dataset in sets.items()
        if name == DEVELOPMENT or (column in dataset.frame and dataset.frame[column].notna().any())
    }
