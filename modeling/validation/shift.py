"""How new patients' predictors differ from those that the model was developed on."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cohortwise.modeling.arrays import Floats
from cohortwise.modeling.dataset import Column
from cohortwise.modeling.inputs import Input, as_numbers, encode
from cohortwise.modeling.statistics.differences import (
    difference_of_counts,
    difference_of_moments,
)
from cohortwise.modeling.validation.results import Shift

# With fewer values than this, an odd column may just be a few odd patients.
ENOUGH_TO_JUDGE = 10
_SUSPECT_RATIO = 2.0
_SUSPECT_MISSINGNESS = 0.4


@dataclass(frozen=True)
class Spread:
    """A predictor in the training rows: a number's moments, or the share of each level."""

    mean: float = math.nan
    variance: float = math.nan
    quartiles: tuple[float, ...] = ()
    shares: tuple[float, ...] = ()


@dataclass(frozen=True)
class Drift:
    """`fault` says why the column cannot be what the model was trained on."""

    shift: Shift
    implausible: int
    fault: str | None


def spreads_of(inputs: Sequence[Input], training: pd.DataFrame) -> dict[str, Spread]:
    codes = encode(inputs, training).T
    return {item.name: _spread(item, values) for item, values in zip(inputs, codes, strict=True)}


def drifts(
    inputs: Sequence[Input],
    spreads: Mapping[str, Spread],
    frame: pd.DataFrame,
    columns: Mapping[str, Column],
) -> list[Drift]:
    return [
        _drift(item, spreads[item.name], frame[item.name], columns.get(item.name))
        for item in inputs
    ]


def _spread(item: Input, codes: Floats) -> Spread:
    known = codes[~np.isnan(codes)]
    if item.levels:
        known = known[np.isin(known, np.arange(item.levels))].astype(int)
        counts = np.bincount(known, minlength=item.levels)
        return Spread(shares=tuple((counts / max(counts.sum(), 1)).tolist()))
    if known.size < 2:
        return Spread()
    quartiles = tuple(float(f"{each:.4g}") for each in np.quantile(known, [0.25, 0.5, 0.75]))
    return Spread(float(known.mean()), float(known.var(ddof=1)), quartiles)


def _drift(item: Input, before: Spread, values: pd.Series, column: Column | None) -> Drift:
    codes = item.codes(values)
    now, missing = _spread(item, codes), float(np.isnan(codes).mean())
    centres, implausible, doubt = (math.nan, math.nan), 0, None
    if item.categories:
        outside = int(item.unseen(values).sum())
        fault = _category_fault(item, outside, int(values.count()))
    else:
        given = as_numbers(values, item.name)
        given = given[~np.isnan(given)]
        implausible = given.size - int((~np.isnan(codes)).sum())
        if item.kind == "binary":
            outside = int((~np.isin(given, (0, 1))).sum())
            fault = "holds values other than 0 and 1, or no and yes" if outside else None
            centres = (before.shares[1], now.shares[1] if given.size else math.nan)
        else:
            outside = int(((given < item.low) | (given > item.high)).sum())
            fault, doubt = _unit_fault(item, before, given)
            enough = given.size >= ENOUGH_TO_JUDGE
            centres = (item.typical, float(np.median(given)) if enough else math.nan)
    if column and item.unit and column.unit and column.unit.casefold() != item.unit.casefold():
        fault = f"is in {column.unit}, but the model takes {item.unit}"
    if len(values) >= ENOUGH_TO_JUDGE:
        if values.count() == 0:
            fault = "is empty in every row, so it would be imputed for everyone"
        elif missing - item.missing_share > _SUSPECT_MISSINGNESS:
            doubt = doubt or (
                f"is missing or implausible in {missing:.0%} of rows, against "
                f"{item.missing_share:.0%} in development"
            )
    if item.levels:
        smd = difference_of_counts(before.shares, now.shares)
    else:
        smd = difference_of_moments(now.mean - before.mean, (before.variance + now.variance) / 2)
    warning = f"{item.name} {fault or doubt}." if fault or doubt else None
    shift = Shift(item.name, *centres, smd, item.missing_share, missing, outside, warning)
    return Drift(shift, implausible, fault)


def _category_fault(item: Input, unseen: int, known: int) -> str | None:
    if known < ENOUGH_TO_JUDGE or unseen <= known / 2:
        return None
    return f"mostly holds categories other than the model's ({', '.join(item.categories)})"


def _unit_fault(item: Input, before: Spread, given: Floats) -> tuple[str | None, str | None]:
    """Case mix moves a median within the usual range; another unit moves the whole column."""
    if given.size < ENOUGH_TO_JUDGE or not before.quartiles:
        return None, None
    low, median, high = np.quantile(given, [0.25, 0.5, 0.75])
    was_low, was, was_high = before.quartiles
    unit = f" {item.unit}" if item.unit else ""
    against = f"its median is {median:.3g}, against {was:.3g}{unit} in development"
    rescaled = min(median, was) > 0 and max(median / was, was / median) >= _SUSPECT_RATIO
    apart = low > was_high or high < was_low
    if not item.low <= median <= item.high or (
        rescaled and apart and not item.usual[0] <= median <= item.usual[1]
    ):
        return f"seems to be in other units: {against}", None
    return None, f"may be in other units: {against}" if rescaled and apart else None
