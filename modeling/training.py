"""The training rows as numbers, which selection and comparison work on."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cohortwise.modeling.arrays import Floats, Ints


@dataclass(frozen=True)
class TrainingRows:
    """`sets` are the completed codes, one array for each imputed set."""

    sets: tuple[Floats, ...]
    levels: Ints
    y: Ints
    patients: Ints

    def part(self, rows: Ints, columns: Ints) -> Self:
        sets = tuple(np.asarray(values[np.ix_(rows, columns)]) for values in self.sets)
        return type(self)(sets, self.levels[columns], self.y[rows], self.patients[rows])
