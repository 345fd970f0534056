"""Knowing a table again from a model that holds none of its rows."""

import hashlib
import math
from collections.abc import Mapping, Sequence

import numpy as np

from cohortwise.modeling.checks.shift import Spread, spreads_of
from cohortwise.modeling.data.dataset import Dataset
from cohortwise.modeling.data.inputs import Input, encode

# The checksum of a column with fewer values could be matched by trying every count of each.
_LEAST_DIFFERENT = 20


def checksums(inputs: Sequence[Input], dataset: Dataset) -> tuple[str, ...]:
    """Of the whole table, and of each varied column in any order. None is about one patient."""
    codes = np.nan_to_num(encode(inputs, dataset.frame).astype(np.float32), nan=np.inf) + 0
    varied = [np.sort(each) for each in codes.T if len(np.unique(each)) >= _LEAST_DIFFERENT]
    parts = [codes.tobytes() + dataset.y.tobytes(), *(each.tobytes() for each in varied)]
    return tuple(hashlib.sha256(part).hexdigest()[:8] for part in parts)


def has_same_moments(
    inputs: Sequence[Input], spreads: Mapping[str, Spread], dataset: Dataset
) -> bool:
    """All that a model of format 1 knows of its training rows."""
    pairs = [
        (getattr(spreads[name], moment), getattr(spread, moment))
        for name, spread in spreads_of(inputs, dataset.frame).items()
        for moment in ("mean", "variance")
        if spread.quartiles
    ]
    return bool(pairs) and all(math.isclose(*pair, rel_tol=1e-12) for pair in pairs)
