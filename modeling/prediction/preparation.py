"""Splitting and cleaning, and every check that can stop a study before anything is fitted."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from textwrap import shorten

import numpy as np
import pandas as pd

from cohortwise.common.errors import CohortwiseError
from cohortwise.modeling.checks.candidates import (
    allowing,
    matching,
    of_few_patients,
    offered_columns,
    refuse_giveaways,
    refuse_lacking,
)
from cohortwise.modeling.checks.code_checks import check_codes
from cohortwise.modeling.checks.leakage import known_at_the_end, refuse_follow_up, refuse_one_sided
from cohortwise.modeling.checks.zeros import ranges_without_zero
from cohortwise.modeling.cleaning import usable_inputs
from cohortwise.modeling.data.dataset import Column, Dataset, Exclusion
from cohortwise.modeling.data.inputs import Input, as_numbers, encode
from cohortwise.modeling.data.overlap import other_patients, refuse_overlap, row_marks
from cohortwise.modeling.data.set_names import RESERVED, TEST, TRAINING
from cohortwise.modeling.data.splitting import Split
from cohortwise.modeling.prediction.development import Cleaning
from cohortwise.modeling.privacy.patients import count_rows, refuse_too_few_to_hide
from cohortwise.modeling.settings.study import Study

FEWEST_PATIENTS = 40
FEWEST_OF_EACH_OUTCOME = 10
MOST_ROWS = 2_000_000
MOST_COLUMNS = 5_000


@dataclass(frozen=True)
class Prepared:
    """Rows that are ready to be fitted. `study` has fewer folds if the patients allow no more."""

    study: Study
    dataset: Dataset
    training: Dataset
    test: Dataset | None
    externals: tuple[Dataset, ...]
    split: Split
    cleaning: Cleaning
    categorical: tuple[str, ...]
    notes: tuple[str, ...]

    def summary(self) -> str:
        by_reason: dict[str, list[str]] = {}
        for name, why in self.cleaning.dropped.items():
            by_reason.setdefault("too often missing" if "%" in why else why, []).append(name)
        test = "" if self.test is None else f", with {len(self.test):,} held out"
        patients = self.training.patient_ids.nunique()
        whose = f" of {patients:,} patients" * (patients < len(self.training))
        lines = [
            f"Training on {len(self.training):,} rows{whose} ({self.training.y.sum():,} events)"
            f"{test}, and {len(self.cleaning.candidates):,} candidate predictors",
            *(
                f"Left out, {why} ({len(names):,}): {shorten(', '.join(names), 200)}"
                for why, names in by_reason.items()
            ),
        ]
        sets = (each.in_words() for each in (self.dataset, *self.externals))
        return "\n".join([*sets, "\n  ".join(lines)])


def prepare(study: Study, dataset: Dataset, externals: Sequence[Dataset] = ()) -> Prepared:
    """The split comes first, so that no held-out row has a say in which columns are used."""
    _check_limits(dataset, externals)
    test_fraction, seed = study.split.test_fraction, study.seed
    split = Split.draw(dataset, test_fraction, study.comparison.folds, seed)
    training, _ = _sides(dataset, split)
    _check_size(training, dataset)

    offered, dropped = offered_columns(training, study)
    categorical = tuple(matching(study.data.categorical, offered))
    zeros = ranges_without_zero(_unsettled(study, dataset, offered, categorical), training, dataset)
    study = study.changed(cleaning={"ranges": study.cleaning.ranges | zeros})
    candidates, unusable = _usable(study, training, offered, categorical)
    dropped |= unusable
    refuse_giveaways(candidates, training, study.data.allow)
    refuse_follow_up(candidates, training, study.data.allow)
    late = known_at_the_end(candidates, study.data.allow)
    dropped |= dict.fromkeys(late, "named as if known only when the stay ends")
    candidates = tuple(item for item in candidates if item.name not in late)
    refuse_one_sided(candidates, training, study.data.allow)
    for external in externals:
        _check_both_outcomes(external.name, external)
        refuse_too_few_to_hide(external.name, external.patients)
        refuse_lacking(candidates, external)
    externals = [other_patients(external, dataset) for external in externals]
    for external in externals:
        refuse_overlap(row_marks(candidates, dataset), candidates, external, dataset.name)
    gaps = _gaps(study, list(offered), _named_sets(dataset, split, externals))

    complete = study.imputation.method == "complete_cases"
    limit = 0.0 if complete else study.cleaning.max_missing_per_patient
    if limit < 1 and candidates:
        dataset = _within_limit(dataset, candidates, limit)
        externals = [_within_limit(external, candidates, limit) for external in externals]
        training, _ = _sides(dataset, split)
        _check_size(training, dataset)
        left = {item.name: offered[item.name] for item in candidates}
        candidates, unusable = _usable(study, training, left, categorical)
        dropped |= unusable
    _check_candidates(study, candidates, dropped, dataset)
    for external in externals:
        _check_both_outcomes(external.name, external)
        refuse_too_few_to_hide(external.name, external.patients)

    allowed = matching(study.data.allow, [item.name for item in candidates])
    notes = check_codes(candidates, dataset, externals, allowed)
    notes += [
        f"In {name}, 0 was counted as missing, because the other values lie far from it. If 0 is "
        f"a true value, add {allowing([name])}."
        for name in zeros
        if name not in late
    ]
    if study.comparison.folds > (most := _rarer_outcome(training)):
        notes.append(
            f"Only {most} training patients had the rarer outcome, so cross-validation used "
            f"{most} folds and not {study.comparison.folds}."
        )
        study = study.changed(comparison={"folds": most})
    if not test_fraction:
        split = Split.draw(dataset, 0, study.comparison.folds, seed)
    training, test = _sides(dataset, split)
    if test is not None:
        _check_both_outcomes(f"The test set of {dataset.name}", test)
    cleaning = Cleaning(candidates, dropped, **gaps)
    return Prepared(
        study, dataset, training, test, (*externals,), split, cleaning, categorical, (*notes,)
    )


def _unsettled(
    study: Study, dataset: Dataset, offered: Mapping[str, Column], categorical: Sequence[str]
) -> list[str]:
    """The columns of which neither the study nor an extraction says what values they can have."""
    extracted = [name for name, column in offered.items() if column.known]
    if not extracted and dataset.column("at_risk").role == "flag":
        return []  # a feature table without its dictionary
    settled = {*extracted, *categorical, *study.cleaning.ranges}
    settled.update(matching(study.data.allow, offered))
    return [name for name in offered if name not in settled]


def _usable(
    study: Study, training: Dataset, columns: Mapping[str, Column], categorical: Sequence[str]
) -> tuple[tuple[Input, ...], dict[str, str]]:
    numbers = [name for name in columns if name not in categorical]
    rare = of_few_patients(training, numbers, study.cleaning.ranges)
    left = {name: column for name, column in columns.items() if name not in rare}
    inputs, dropped = usable_inputs(
        training.frame, left, categorical, study.cleaning, training.patients
    )
    return inputs, dropped | dict.fromkeys(rare, "too few patients differ from the rest")


def _sides(dataset: Dataset, split: Split) -> tuple[Dataset, Dataset | None]:
    if not split.test_fraction:
        return dataset, None
    training, test = split.pairs(dataset)[0]
    return dataset.take(training), dataset.take(test)


def _named_sets(dataset: Dataset, split: Split, externals: Sequence[Dataset]) -> dict[str, Dataset]:
    training, test = _sides(dataset, split)
    internal = {TRAINING: training} | ({} if test is None else {TEST: test})
    return internal | {external.name: external for external in externals}


def _within_limit(dataset: Dataset, candidates: Sequence[Input], limit: float) -> Dataset:
    share = np.isnan(encode(candidates, dataset.frame)).mean(axis=1)
    step = f"At most {limit:.0%} of candidates missing" if limit else "No candidate missing"
    how_many = f"Over {limit:.0%}" if limit else "One or more"
    excluded = Exclusion(f"{how_many} of the candidate predictors missing")
    return dataset.narrowed(share <= limit + 1e-12, step, excluded)


def _gaps(study: Study, names: list[str], sets: Mapping[str, Dataset]) -> dict[str, pd.DataFrame]:
    """The tables of `Cleaning`."""
    ranges = {name: limits for name, limits in study.cleaning.ranges.items() if name in names}
    shares, missing, implausible = {}, {}, {}
    for label, dataset in sets.items():
        frame, patients = dataset.frame.reindex(columns=names), dataset.patients
        blank = {name: frame[name].isna().to_numpy() for name in names}
        outside = {
            name: np.isnan(as_numbers(frame[name], name, limits)) & ~blank[name]
            for name, limits in ranges.items()
        }
        gaps = {name: rows | outside.get(name, False) for name, rows in blank.items()}
        shares[label] = {name: rows.mean() for name, rows in gaps.items()}
        missing[label] = {name: count_rows(rows, patients) for name, rows in gaps.items()}
        implausible[label] = {name: count_rows(rows, patients) for name, rows in outside.items()}
    return {
        "missingness": pd.DataFrame(shares),
        "missing": _as_objects(missing),
        "implausible": _as_objects(implausible),
    }


def _as_objects(counts: Mapping[str, Mapping[str, int]]) -> pd.DataFrame:
    """So that each count keeps its patients."""
    return pd.DataFrame({name: pd.Series(each, dtype=object) for name, each in counts.items()})


def _rarer_outcome(dataset: Dataset) -> int:
    y, patients = dataset.observed, dataset.patients
    had_event, is_known = (np.bincount(patients, each) > 0 for each in (y.events, y.known))
    return int(min(had_event.sum(), (is_known & ~had_event).sum()))


def _check_limits(dataset: Dataset, externals: Sequence[Dataset]) -> None:
    names = [each.name for each in externals]
    if len({dataset.name, *names}) <= len(names) or set(RESERVED).intersection(names):
        raise CohortwiseError(f"Each set needs its own name, other than {', '.join(RESERVED)}.")
    for each in (dataset, *externals):
        rows, columns = each.frame.shape
        if rows > MOST_ROWS or columns > MOST_COLUMNS:
            raise CohortwiseError(
                f"{each.name} has {rows:,} rows and {columns:,} columns. A study takes up to "
                f"{MOST_ROWS:,} rows and {MOST_COLUMNS:,} columns: sample the rows, or list the "
                "predictors in the study's [data]."
            )


def _check_size(training: Dataset, dataset: Dataset) -> None:
    patients = training.patient_ids.nunique()
    if patients >= FEWEST_PATIENTS and _rarer_outcome(training) >= FEWEST_OF_EACH_OUTCOME:
        return
    steps = "; ".join(f"{step}: {left:,}" for step, left in dataset.provenance.attrition)
    raise CohortwiseError(
        f"{dataset.name} is too small to model: it has {len(dataset):,} usable rows with "
        f"{dataset.y.sum():,} events, which leaves {patients:,} patients and {training.y.sum():,} "
        f"events for training. Training needs at least {FEWEST_PATIENTS} patients, with "
        f"{FEWEST_OF_EACH_OUTCOME} of each outcome{' by the horizon' * bool(dataset.follow_up)}, "
        "and a sound model needs far more. Use a wider "
        "cohort or a larger table." + (f" Rows left after each step: {steps}." if steps else "")
    )


def _check_candidates(
    study: Study, candidates: Sequence[Input], dropped: Mapping[str, str], dataset: Dataset
) -> None:
    names = [item.name for item in candidates]
    for name in study.selection.forced:
        if name not in names:
            raise CohortwiseError(
                f"The study forces {name} into the model, but it is not a candidate in "
                f"{dataset.name} ({dropped.get(name, 'absent, excluded or not a predictor')}). "
                "Take it out of forced in [selection], or make it a candidate."
            )
    if not candidates:
        reasons = "; ".join(f"{name}: {why}" for name, why in list(dropped.items())[:10])
        raise CohortwiseError(
            f"No column of {dataset.name} can be a predictor{f' ({reasons})' if reasons else ''}. "
            "Check predictors and exclude in the study's [data], and the limits in [cleaning]."
        )


def _check_both_outcomes(name: str, dataset: Dataset) -> None:
    if not dataset.observed.fewest:
        raise CohortwiseError(
            f"{name} is too small or too uniform to judge a model: it has {len(dataset):,} usable "
            f"rows with {dataset.y.sum():,} events. It needs patients with and without the event"
            + ", followed to the horizon" * bool(dataset.follow_up)
            + "."
        )
    if not dataset.observed.is_followed:
        raise CohortwiseError(
            f"{name} has too few patients who were followed to the horizon to judge a model by. "
            "Choose an earlier horizon or, for a test set, test_fraction = 0 in [split]."
        )
