"""What the training rows show of the values that a numeric input can take."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cohortwise.modeling.arrays import Floats, Ints
from cohortwise.modeling.data.codes import MOST_CODES
from cohortwise.modeling.data.inputs import Input
from cohortwise.modeling.privacy.limit import min_count

_WIDEST_SCALE = 30  # a wider run of whole numbers is a measurement that was rounded
# An order that no row breaks is worth a check, if chance alone would break it this often.
_BROKEN_BY_CHANCE, _ROWS_BROKEN_BY_CHANCE = 0.1, 20
_FIRST_ROWS = 100


@dataclass(frozen=True)
class Domain:
    """`whole` marks a scale of whole numbers. If it has few values, `values` are those that enough
    patients have. `not_above` names the inputs that it never exceeded, as a lowest its highest.
    """

    whole: bool = False
    values: tuple[float, ...] = ()
    not_above: tuple[str, ...] = ()


def domain_of(position: int, inputs: Sequence[Input], codes: Floats, patients: Ints) -> Domain:
    """`codes` has a column for each of the inputs."""
    item, own = inputs[position], codes[:, position]
    if item.levels:
        return Domain()
    known = ~np.isnan(own)
    is_whole = bool((own[known] % 1 == 0).all())
    values: tuple[float, ...] = ()
    if is_whole and np.unique(own[known]).size <= MOST_CODES:
        sizes = pd.Series(patients).groupby(own).nunique()
        values = tuple(map(float, sizes.index[sizes >= min_count()]))
    first = codes[:_FIRST_ROWS]
    not_above = tuple(
        inputs[at].name
        for at in np.flatnonzero(~(first[:, [position]] > first).any(axis=0)).tolist()
        if at != position
        and (inputs[at].kind, inputs[at].unit) == (item.kind, item.unit)
        and _is_ordered(own, codes[:, at])
    )
    is_scale = is_whole and (bool(values) or item.high - item.low <= _WIDEST_SCALE)
    return Domain(is_scale, values, not_above)


def _is_ordered(lower: Floats, upper: Floats) -> bool:
    both = ~np.isnan(lower + upper)
    lower, upper = lower[both], upper[both]
    if not lower.size or (lower > upper).any() or (lower == upper).all():
        return False
    by_chance = float(np.searchsorted(np.sort(upper), lower).mean())
    return by_chance >= max(_BROKEN_BY_CHANCE * lower.size, _ROWS_BROKEN_BY_CHANCE)
