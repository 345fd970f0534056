"""Performance, and what drives the risk, within groups of patients."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from cohortwise.common.errors import CohortwiseError, did_you_mean
from cohortwise.modeling.arrays import Floats, as_text
from cohortwise.modeling.data.dataset import Dataset, Scored
from cohortwise.modeling.data.inputs import as_numbers
from cohortwise.modeling.data.value_names import binary_names, name_of
from cohortwise.modeling.explanation.explain import Explainer
from cohortwise.modeling.privacy.patients import with_few_pooled
from cohortwise.modeling.settings.validation import (
    PRINCIPAL_CODE,
    USUAL_SUBGROUPS,
    Subgroup,
    Validation,
)
from cohortwise.modeling.statistics.estimates import UNKNOWN
from cohortwise.modeling.statistics.thresholds import cells_of, operating_point
from cohortwise.modeling.validation.groups import evaluate_groups, ranking_of
from cohortwise.modeling.validation.results import SubgroupLevel, Subgroups
from cohortwise.modeling.validation.sites import rows_by_label

_MOST_CODES = 6
_MOST_LEVELS = 12
_SMALLER_GROUPS = "(smaller groups)"
_SHARE_OF_SHAP_PATIENTS = 5


def subgroups_for(settings: Validation, dataset: Dataset) -> tuple[Subgroup, ...]:
    """The subgroups, with cuts settled on this dataset so that every set shares them."""
    wanted = settings.subgroups
    if wanted is None:
        present = {str(name).casefold(): str(name) for name in dataset.frame}
        wanted = tuple(
            Subgroup(column=present[each.column])
            for each in USUAL_SUBGROUPS
            if each.column in present
        )
    is_mixed = PRINCIPAL_CODE in dataset.frame and dataset.frame[PRINCIPAL_CODE].nunique() > 1
    if is_mixed and PRINCIPAL_CODE not in (each.column for each in wanted):
        wanted = (*wanted, Subgroup(column=PRINCIPAL_CODE))
    return tuple(with_cuts(each, dataset.frame) for each in wanted)


def column_of(dataset: Dataset, name: str) -> pd.Series:
    if name not in dataset.frame:
        hint = did_you_mean(name, map(str, dataset.frame.columns))
        raise CohortwiseError(f"{dataset.name} has no column {name}.{hint}")
    if dataset.frame[name].isna().all():
        raise CohortwiseError(f"{name} is empty in {dataset.name}.")
    return dataset.frame[name]


def numbers_of(dataset: Dataset, name: str) -> Floats:
    values = column_of(dataset, name)
    if not pd.api.types.is_numeric_dtype(values):
        raise CohortwiseError(f"{name} does not hold numbers in {dataset.name}.")
    return as_numbers(values, name)


def by_subgroup(
    scored: Scored,
    subgroup: Subgroup,
    explainer: Explainer | None,
    threshold: float,
    settings: Validation,
    seed: int,
) -> Subgroups:
    labels = subgroup_labels(scored.dataset, subgroup)
    groups = rows_by_label(np.asarray(labels))
    if subgroup.cuts:
        groups = {name: groups[name] for name in (*labels.categories, *groups)}
    levels, y, ids = [], scored.dataset.observed, scored.dataset.patients
    flagged = scored.risk >= threshold if scored.flagged is None else scored.flagged
    for found in evaluate_groups(scored, groups, settings.min_events):
        rows = groups[found.name]
        cells = cells_of(y.events[rows] == 1, flagged[rows], y.known[rows], ids[rows])
        if found.too_few:
            levels.append(SubgroupLevel(found, UNKNOWN, UNKNOWN, [], cells))
            continue
        own = ranking_of(Scored(scored.dataset.only(()).take(rows), scored.risk[rows]))
        point = operating_point(own, threshold, flagged[rows])
        patients = settings.shap_patients // _SHARE_OF_SHAP_PATIENTS
        frame = scored.dataset.frame.iloc[rows]
        importance = explainer.importance(frame, patients, seed) if explainer else []
        rates = point.sensitivity, point.specificity
        levels.append(SubgroupLevel(found, *rates, importance, cells))
    return Subgroups(subgroup.column, levels)


def subgroup_labels(dataset: Dataset, subgroup: Subgroup) -> pd.Categorical:
    """Each row's level. Bands are in their order."""
    labels = with_few_pooled(_labels(dataset, subgroup), dataset.patients)
    held = sorted(labels.dropna().unique())
    order = _band_names(subgroup.cuts) if subgroup.cuts else held
    return pd.Categorical(labels, [name for name in order if name in held])


def with_cuts(subgroup: Subgroup, frame: pd.DataFrame) -> Subgroup:
    values = frame.get(subgroup.column)
    if subgroup.cuts or values is None or not pd.api.types.is_numeric_dtype(values):
        return subgroup
    if values.nunique() <= _MOST_CODES:
        return subgroup
    thirds = {float(f"{cut:.2g}") for cut in values.quantile([1 / 3, 2 / 3])}
    return Subgroup(column=subgroup.column, cuts=tuple(sorted(thirds)))


def _band_names(cuts: Sequence[float]) -> list[str]:
    cuts = sorted(set(cuts))
    between = [f"{low:g} to under {high:g}" for low, high in pairwise(cuts)]
    return [f"under {cuts[0]:g}", *between, f"{cuts[-1]:g} or over"]


def _labels(dataset: Dataset, subgroup: Subgroup) -> pd.Series:
    if cuts := subgroup.cuts:
        numbers = numbers_of(dataset, subgroup.column)
        bands = np.array(_band_names(cuts))[np.searchsorted(np.unique(cuts), numbers, "right")]
        return pd.Series(bands).where(~np.isnan(numbers))
    labels = as_text(column_of(dataset, subgroup.column))
    names, values = dataset.column(subgroup.column).value_names, set(labels.dropna())
    names = binary_names(subgroup.column, names) if values <= {"0", "1"} else names
    labels = labels.map({value: name_of(value, names) for value in values})
    counts = labels.value_counts()
    if len(counts) <= _MOST_LEVELS:
        return labels
    return labels.mask(labels.isin(counts.index[_MOST_LEVELS - 1 :]), _SMALLER_GROUPS)
