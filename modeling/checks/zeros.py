"""Zeros that stand for a missing value, as a cholesterol of 0 does.

A dose or a score is often truly 0, but its other values reach down to 0. These do not.
"""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from pandas.api.types import is_numeric_dtype

from cohortwise.common.errors import CohortwiseError
from cohortwise.modeling.arrays import Floats
from cohortwise.modeling.checks.candidates import allowing, excluding
from cohortwise.modeling.data.codes import MOST_CODES, once_per_patient
from cohortwise.modeling.data.dataset import Dataset
from cohortwise.modeling.data.inputs import Input, as_numbers

_FEWEST_VALUES = 30
_SLIPS = 0.002  # of the rows: so few zeros are typing errors, and no way of coding


def has_detached_zeros(values: Floats) -> bool:
    """Whether there are zeros, and the other values plainly do not reach down to them."""
    zeros, body = int((values == 0).sum()), values[values > 0]
    if not zeros or (values < -1).any() or len(distinct := np.unique(body)) < 5:
        return False
    median = float(np.median(body))
    if _reach_down(body, zeros, median):
        return False
    low, *quartiles, high = np.quantile(body[body >= median / 4], [0.01, 0.25, 0.5, 0.75, 0.99])
    is_varied = len(distinct) > MOST_CODES and len(body) >= _FEWEST_VALUES
    return _is_clear_of_zero((low, high), quartiles, np.diff(distinct).min(), is_varied)


def has_new_zeros(item: Input, quartiles: Sequence[float], values: Floats) -> bool:
    """The same of new rows, where the training rows had no 0."""
    zeros, body = int((values == 0).sum()), values[values > 0]
    if zeros <= _SLIPS * values.size or not quartiles or item.low <= 0:
        return False
    if _reach_down(body, zeros, item.typical):
        return False
    # A quartile of whole numbers may fall between two of them.
    recorded = (item.low, item.high, *(each for each in quartiles if each % 0.25))
    decimals = max(len(f"{each:.6f}".rstrip("0").partition(".")[2]) for each in recorded)
    step = 10.0**-decimals
    return _is_clear_of_zero(item.usual, quartiles, step, item.high - item.low >= MOST_CODES * step)


def ranges_without_zero(
    names: Iterable[str], training: Dataset, dataset: Dataset
) -> dict[str, tuple[float, float]]:
    """A plausible range for each column whose zeros are detached. It keeps any real value."""
    ranges, patients = {}, training.patients
    for name in names:
        if not is_numeric_dtype(dataset.frame[name]):
            continue
        all_rows = as_numbers(dataset.frame[name], name)
        if not (zeros := all_rows[all_rows == 0]).size:
            continue
        seen = as_numbers(training.frame[name], name)
        others = once_per_patient(seen, patients)
        if not has_detached_zeros(np.append(others[others != 0], zeros)):
            continue
        if (seen == 0).sum() > (seen > 0).sum():
            raise CohortwiseError(
                f"In {dataset.name}, {name} is 0 in most rows, and far from 0 in all the others. "
                f"If 0 is a true value, as for a treatment not given, add {allowing([name])}. If "
                f"it means not measured, leave those cells empty, or add {excluding([name])}."
            )
        least = 10.0 ** math.floor(math.log10(np.median(seen[seen > 0]) / 1000))
        ranges[name] = (least, math.inf)
    return ranges


def _reach_down(body: Floats, zeros: int, median: float) -> bool:
    """A slip of the pen or two, beside many zeros, is no bridge to them."""
    return bool((body < median / 4).sum() > min(zeros / 20, max(len(body) / 100, 1)))


def _is_clear_of_zero(
    usual: tuple[float, float], quartiles: Sequence[float], step: float, is_varied: bool
) -> bool:
    """Whether the values keep well away from 0.

    `step` is the precision of the record: a count of 1 is next to 0, whatever the median.
    """
    (low, high), (first, median, third) = usual, quartiles
    if not is_varied:  # doses or points, unless they are as close together as the values of pH
        return bool(low > 4 * (high - low) > 0)
    return bool(low >= max(median / 3, 0.6 * (third - first), 3.5 * step))
