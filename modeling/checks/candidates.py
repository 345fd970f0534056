"""Which columns may be predictors at all: never an identifier, an outcome or a copy of one."""

import re
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from shlex import quote

import numpy as np
import pandas as pd

from cohortwise.common.errors import CohortwiseError
from cohortwise.modeling.arrays import Floats, Ints
from cohortwise.modeling.data.dataset import Column, Dataset
from cohortwise.modeling.data.identifiers import is_identifier
from cohortwise.modeling.data.inputs import Input, as_numbers, encode
from cohortwise.modeling.data.splitting import at_most, folds
from cohortwise.modeling.privacy.limit import min_count
from cohortwise.modeling.privacy.patients import without_extremes
from cohortwise.modeling.settings.study import Study
from cohortwise.modeling.statistics.discrimination import Ranking

GIVEAWAY_AUC = 0.95
_GIVEAWAY_ROWS = 10_000


def matching(patterns: Sequence[str], columns: Iterable[str]) -> list[str]:
    """The columns, in their order, that a pattern names. Only * is special, and case is not."""
    literal = [re.sub(r"([\[?])", r"[\1]", pattern.casefold()) for pattern in patterns]
    wild = [pattern for pattern in literal if "*" in pattern]
    exact = {pattern.casefold() for pattern in patterns}
    return [
        name
        for name in columns
        if name.casefold() in exact or any(fnmatchcase(name.casefold(), each) for each in wild)
    ]


def offered_columns(dataset: Dataset, study: Study) -> tuple[dict[str, Column], dict[str, str]]:
    """The columns that the study offers as predictors, and those refused as identifiers."""
    names, settings = list(dataset.frame.columns), study.data
    extra = settings.after_window
    taken = set(dataset.roles)
    taken.update(matching(settings.exclude, names))
    allowed = matching(settings.allow, names)
    offered, refused, patients = {}, {}, dataset.patients
    for name in matching((*settings.predictors, *extra), names):
        if name in taken or (dataset.column(name).role != "feature" and name not in extra):
            continue
        if name not in allowed and is_identifier(dataset.frame[name], patients):
            refused[name] = "an identifier"
        else:
            offered[name] = dataset.column(name)
    return offered, refused


def of_few_patients(
    training: Dataset, names: Iterable[str], ranges: Mapping[str, tuple[float, float]]
) -> list[str]:
    """Numbers that only a few patients have, or differ from the rest in.

    No model can learn from them, and their mean or range would be those patients' values.
    """
    found, patients = [], training.patients
    for name in names:
        if not pd.api.types.is_numeric_dtype(training.frame[name]):
            continue
        numbers = as_numbers(training.frame[name], name, ranges.get(name))
        known = ~np.isnan(numbers)
        if not known.any():
            continue
        low, high = without_extremes(numbers, patients)
        # With fewer patients than this, every value is among the most extreme.
        too_few = len(np.unique(patients[known])) < 2 * min_count()
        if too_few or (low == high and np.ptp(numbers[known])):
            found.append(name)
    return found


def refuse_giveaways(candidates: Sequence[Input], training: Dataset, allow: Sequence[str]) -> None:
    allowed = matching(allow, [item.name for item in candidates])
    aucs: dict[str, float] = {}
    for rows, every in training.observed.contrasts:
        drawn = at_most(every, _GIVEAWAY_ROWS, 0)
        sample, y = training.take(np.flatnonzero(rows)[drawn]), every[drawn]
        pairs = folds(y, None, 5, 0)
        for item in (item for item in candidates if item.name not in allowed):
            auc = _auc_alone(item, item.codes(sample.frame[item.name]), y, pairs)
            aucs[item.name] = max(auc, aucs.get(item.name, 0))
    if leaks := {name: auc for name, auc in aucs.items() if auc >= GIVEAWAY_AUC}:
        found = ", ".join(f"{name} (AUC {auc:.3f})" for name, auc in leaks.items())
        raise CohortwiseError(
            f"In {training.name}, {found} all but gives {training.outcome} away by itself. "
            f"If it was recorded after the outcome or made from it, add {excluding(leaks)}. If it "
            f"is truly known in time, add {allowing(leaks)}."
        )


def refuse_lacking(candidates: Sequence[Input], external: Dataset) -> None:
    def usable(item: Input) -> bool:
        if item.name not in external.frame:
            return False
        gaps = np.isnan(encode([item], external.frame)[:, 0])
        return not (gaps | item.unseen(external.frame[item.name])).all()

    if lacking := [item.name for item in candidates if not usable(item)]:
        raise CohortwiseError(
            f"{external.name} has no usable value of {', '.join(lacking)}, which the model could "
            "choose. Each is absent, empty, out of its range or coded in other words. Supply it, "
            f"or leave it out with {excluding(lacking)} or under exclude in the study's [data]."
        )


def excluding(names: Iterable[str]) -> str:
    return " ".join(f"--exclude {quote(name)}" for name in names)


def allowing(names: Iterable[str]) -> str:
    return " ".join(f"--allow {quote(name)}" for name in names)


def _auc_alone(item: Input, codes: Floats, y: Ints, pairs: Sequence[tuple[Ints, Ints]]) -> float:
    """The better of the column as it stands, and of the out-of-fold event rate in its bins.

    The bins catch a giveaway that is not monotone, or that lies in whether there is a value.
    """
    gaps = np.isnan(codes)
    if gaps.all():
        return 0.5
    plain = Ranking(y, np.where(gaps, item.typical, codes)).auc_and_se()[0]
    edges = np.unique(codes[~gaps])
    if len(edges) > (count := int(np.clip(len(y) // 20, 10, 50))):
        edges = np.unique(np.quantile(codes[~gaps], np.arange(count) / count, method="lower"))
    bins = np.where(gaps, len(edges) + 1, np.searchsorted(edges, codes))
    rate = np.empty(len(y))
    for fitted, held_out in pairs:
        events = np.bincount(bins[fitted], y[fitted], len(edges) + 2) + y[fitted].mean()
        rate[held_out] = (events / (np.bincount(bins[fitted], None, len(edges) + 2) + 1))[
            bins[held_out]
        ]
    return max(plain, 1 - plain, Ranking(y, rate).auc_and_se()[0])
