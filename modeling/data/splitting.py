"""Splits and folds that keep the event rate even and each patient on one side."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from cohortwise.modeling.arrays import Floats, Ints
from cohortwise.modeling.data.dataset import Dataset

# The positions of the rows to fit on, and of the rows held out.
Pair = tuple[Ints, Ints]
# Steps that fit hundreds of models learn from a sample of a larger table.
SAMPLED_ROWS = 20_000
_NEVER_HELD_OUT = -1


def folds(y: Ints, patients: Ints | None, count: int, seed: int, repeats: int = 1) -> list[Pair]:
    numbers = [_fold_numbers(y, patients, count, seed + repeat) for repeat in range(repeats)]
    return [_pair(number, fold) for number in numbers for fold in range(count)]


def hold_out(y: Ints, patients: Ints | None, fraction: float, seed: int) -> Pair:
    return _pair(_hold_out_numbers(y, patients, fraction, seed), 0)


def resample_patients(patients: Ints, random: np.random.Generator) -> Ints:
    """The rows of one bootstrap sample of patients."""
    distinct, patient = np.unique(patients, return_inverse=True)
    times = np.bincount(random.integers(len(distinct), size=len(distinct)), minlength=len(distinct))
    return np.repeat(np.arange(len(patients)), times[patient])


def at_most(y: Ints, limit: int | None, seed: int) -> Ints:
    """The positions of all rows, or of a stratified sample of about `limit` of them."""
    if limit is None or len(y) <= limit:
        return np.arange(len(y))
    return hold_out(y, None, limit / len(y), seed)[1]


@dataclass(frozen=True)
class Split:
    """Which patients internal validation holds out: a test set, or each of several folds in turn.

    It applies to any table of the same cohort, so that other windows and outcomes are judged on
    the same patients. Patients whom it has not met are dealt out in the same way.
    """

    fold_of_patient: "pd.Series[int]"
    test_fraction: float
    folds: int
    seed: int

    @classmethod
    def draw(cls, dataset: Dataset, test_fraction: float, folds: int, seed: int) -> Self:
        no_one: Ints = np.empty(0, np.int64)
        empty = cls(pd.Series(no_one), test_fraction, folds, seed)
        numbers = pd.Series(empty._numbers(dataset), index=pd.Index(dataset.patient_ids))
        return cls(numbers[~numbers.index.duplicated()], test_fraction, folds, seed)

    def pairs(self, dataset: Dataset) -> list[Pair]:
        numbers = self._numbers(dataset)
        return [_pair(numbers, fold) for fold in range(1 if self.test_fraction else self.folds)]

    def _numbers(self, dataset: Dataset) -> Ints:
        numbers = dataset.patient_ids.map(self.fold_of_patient).to_numpy(np.float64, copy=True)
        if (new := np.isnan(numbers)).any():
            y, patients = dataset.observed.strata[new], dataset.patients[new]
            numbers[new] = (
                _hold_out_numbers(y, patients, self.test_fraction, self.seed)
                if self.test_fraction
                else _fold_numbers(y, patients, self.folds, self.seed)
            )
        return numbers.astype(np.int64)


def _pair(numbers: Ints, fold: int) -> Pair:
    return np.flatnonzero(numbers != fold), np.flatnonzero(numbers == fold)


def _fold_numbers(y: Ints, patients: Ints | None, count: int, seed: int) -> Ints:
    return (_places(y, patients, seed) * count).astype(np.int64)


def _hold_out_numbers(y: Ints, patients: Ints | None, fraction: float, seed: int) -> Ints:
    return np.where(_places(y, patients, seed) < fraction, 0, _NEVER_HELD_OUT)


def _places(y: Ints, patients: Ints | None, seed: int) -> Floats:
    """Each row's place from 0 to 1 in a shuffled queue of the patients who share its outcome.

    scikit-learn's StratifiedGroupKFold takes a Python step per patient and fold, and has no
    hold-out form. Here a patient queues with the highest stratum of their rows.
    """
    patient = np.arange(len(y)) if patients is None else pd.factorize(patients)[0]
    stratum = np.zeros(patient.max(initial=-1) + 1, dtype=np.int64)
    np.maximum.at(stratum, patient, np.asarray(y, dtype=np.int64))
    order = np.random.default_rng(seed).permutation(len(stratum))
    place = np.empty(len(stratum))
    for queue in (order[stratum[order] == each] for each in np.unique(stratum)):
        place[queue] = (np.arange(len(queue)) + 0.5) / max(len(queue), 1)
    return place[patient]
