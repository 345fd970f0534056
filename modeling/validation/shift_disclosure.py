"""Differences from development, less those that would describe a few patients."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cohortwise.modeling.arrays import Floats, Ints
from cohortwise.modeling.checks.shift import Shift
from cohortwise.modeling.data.dataset import Dataset
from cohortwise.modeling.data.inputs import Input, encode
from cohortwise.modeling.privacy.patients import (
    FEWEST_TO_DESCRIBE,
    count_all,
    is_small,
    patients_in,
)


def shareable_shifts(
    shifts: Sequence[Shift], inputs: Sequence[Input], dataset: Dataset
) -> list[Shift]:
    """`shifts` are those of the inputs, in their order."""
    columns, patients = encode(inputs, dataset.frame).T, dataset.patients
    return [_shareable(*each, patients) for each in zip(shifts, inputs, columns, strict=True)]


def _shareable(shift: Shift, item: Input, codes: Floats, patients: Ints) -> Shift:
    known = ~np.isnan(codes)
    codes, patients = codes[known], patients[known]
    if not codes.size:
        return shift
    if patients_in(count_all(patients)) < FEWEST_TO_DESCRIBE:
        # A warning would quote their median, or the share of rows that they are.
        warning = shift.warning and (
            f"{item.name} is unlike its values in development, and is recorded for fewer than "
            f"{FEWEST_TO_DESCRIBE} patients."
        )
        return replace(shift, external=math.nan, smd=math.nan, warning=warning)
    values, sizes = np.unique(codes, return_counts=True)
    groups = [codes != values[sizes.argmax()]]
    groups += [codes == level for level in range(item.levels)]
    if any(is_small(count_all(patients[rows])) for rows in groups):
        # With the training set's mean, an SMD gives this set's, and so those few patients' sum.
        centre = math.nan if item.levels else shift.external
        return replace(shift, external=centre, smd=math.nan)
    return shift
