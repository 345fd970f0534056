"""The training rows as numbers, which selection and comparison work on."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cohortwise.modeling.arrays import Floats, Ints, Mask
from cohortwise.modeling.data.dataset import Dataset
from cohortwise.modeling.data.outcomes import Outcome
from cohortwise.modeling.data.splitting import Split


@dataclass(frozen=True)
class TrainingRows:
    """Completed codes, one array in `sets` for each imputation. `gaps` marks what was filled."""

    sets: tuple[Floats, ...]
    levels: Ints
    outcome: Outcome
    patients: Ints
    gaps: Mask

    def part(self, rows: Ints, columns: Ints) -> Self:
        cells = np.ix_(rows, columns)
        sets = tuple(np.asarray(values[cells]) for values in self.sets)
        return type(self)(
            sets, self.levels[columns], self.outcome[rows], self.patients[rows], self.gaps[cells]
        )


def training_positions(dataset: Dataset, split: Split) -> Ints:
    return split.pairs(dataset)[0][0] if split.test_fraction else np.arange(len(dataset))
