"""Whether a table that should hold new patients holds those whom the model was developed on."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import bdtrc

from cohortwise.common.errors import CohortwiseError
from cohortwise.modeling.data.dataset import Dataset, Exclusion
from cohortwise.modeling.data.inputs import Input, encode

Marks = NDArray[np.uint32]
NEW_PATIENTS = (
    "Not a patient of the development set",
    Exclusion("Patient also in the development set"),
)

_BLOCKS = 3
_LEAST_EXCESS = 0.02  # the share of rows that may match beyond chance
_BY_CHANCE = 1e-6


def row_marks(inputs: Sequence[Input], dataset: Dataset) -> Marks:
    """Four hashes for each row: of its patient's id, and of each third of its inputs.

    They are about single patients, and so are never shared.
    """
    # In 32 bits, so that a value is the same after a trip through another file format.
    with np.errstate(over="ignore"):
        codes = encode(inputs, dataset.frame).astype(np.float32) + np.float32(0)
    blocks = [codes[:, start::_BLOCKS] for start in range(_BLOCKS)]
    hashes = [
        pd.util.hash_pandas_object(pd.DataFrame(np.nan_to_num(block, nan=np.inf)), index=False)
        if block.size
        else np.zeros(len(codes), np.uint64)
        for block in blocks
    ]
    ids = pd.util.hash_pandas_object(dataset.patient_ids, index=False)
    return np.column_stack([ids, *hashes]).astype(np.uint32)


def refuse_overlap(seen: Marks, inputs: Sequence[Input], external: Dataset, source: str) -> None:
    """Stop at an external set that holds development rows.

    `seen` are the `row_marks` of the development rows, and `source` says where those are.
    """
    if shared := shared_rows(seen, row_marks(inputs, external)):
        raise CohortwiseError(
            f"{shared:,} of the {len(external):,} rows of {external.name} are also in {source}, "
            "with the same values or nearly so. A model cannot be validated on the patients whom "
            "it was developed on: give other patients."
        )


def other_patients(external: Dataset, dataset: Dataset) -> Dataset:
    """Equal ids are one patient only within one real database, as when it is divided by period."""
    ours, theirs = dataset.provenance, external.provenance
    one_database = ours.database and ours.database == theirs.database
    if not (one_database and dataset.patient) or ours.synthetic or theirs.synthetic:
        return external
    new = ~external.patient_ids.isin(dataset.patient_ids).to_numpy()
    if not new.any():
        raise CohortwiseError(
            f"Every patient of {external.name} is also in {dataset.name}, so it cannot validate "
            "the study. Give other patients."
        )
    return external.narrowed(new, *NEW_PATIENTS)


def shared_rows(ours: Marks, theirs: Marks) -> int:
    """How many of their rows are ours, or 0 if chance explains the matches.

    Two of a row's four marks make a match, so that neither a changed column nor new ids hide it.
    An id alone is none, because two hospitals may both number their patients from 1.
    """
    found = [0]
    for first, second in combinations(range(_BLOCKS + 1), 2):
        keys, asked = (_joined(each[:, first], each[:, second]) for each in (ours, theirs))
        chance = _swapped_matches(keys, theirs[:, 0], theirs[:, first], theirs[:, second])
        if first:
            # Related inputs match more often than swapped ones: as often as ours match one another.
            own = pd.DataFrame({"patient": ours[:, 0], "key": keys}).drop_duplicates()
            chance = max(chance, float(own["key"].duplicated(keep=False).mean()))
        distinct = np.unique(asked)
        if _beyond_chance(int(np.isin(distinct, keys).sum()), len(distinct), chance, len(ours)):
            found.append(int(np.isin(asked, keys).sum()))
    return max(found)


def _swapped_matches(keys: NDArray[np.uint64], ids: Marks, first: Marks, second: Marks) -> float:
    """How often a row matches with a nearby patient's first mark, which is alike if sorted."""
    patient = pd.factorize(ids)[0]
    of_patient = first[np.unique(patient, return_index=True)[1]]
    swapped = [_joined(np.roll(of_patient, step)[patient], second) for step in (1, 2, 3)]
    return float(np.isin(np.concatenate(swapped), keys).mean())


def _joined(first: Marks, second: Marks) -> NDArray[np.uint64]:
    return first.astype(np.uint64) << np.uint64(32) | second


def _beyond_chance(matches: int, tried: int, chance: float, known: int) -> bool:
    chance = min(chance + 1 / known, 1)
    excess = max(_LEAST_EXCESS, min(chance, (1 - chance) / 2))
    return bool(
        matches > tried * (chance + excess) and bdtrc(matches - 1, tried, chance) < _BY_CHANCE
    )
