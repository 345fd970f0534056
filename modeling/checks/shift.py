"""How new patients' predictors differ from those that the model was developed on."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from cohortwise.modeling.arrays import Floats, Ints, Mask
from cohortwise.modeling.checks.zeros import has_new_zeros
from cohortwise.modeling.data.codes import Codes, code_beyond, once_per_patient
from cohortwise.modeling.data.dataset import Column
from cohortwise.modeling.data.domains import Domain, domain_of
from cohortwise.modeling.data.inputs import OTHER, Input, as_numbers, encode
from cohortwise.modeling.privacy.limit import min_count
from cohortwise.modeling.privacy.patients import count_all, count_rows, patients_in
from cohortwise.modeling.statistics.differences import difference_of_counts, difference_of_moments

# With fewer values than this, an odd column may just be a few odd patients.
ENOUGH_TO_JUDGE = 10
_SUSPECT_RATIO = 2.0
_SUSPECT_MISSINGNESS = 0.4
_SUSPECT_SHARE = 0.1
_DOUBTFUL_SHARE = 0.02
_MOST_CODES_FOR_MISSING = 3


@dataclass(frozen=True)
class Shift:
    """How a predictor differs from the development set. Centres are medians, or shares for a
    yes/no column, and NaN for a categorical one. `outside` counts values beyond the training
    range, or categories never seen. `rows` are those in training and here. `recorded` have a
    value here, and `fewest` is the smallest group of them in one category, or unlike the rest."""

    column: str
    development: float
    external: float
    smd: float
    missing_development: float
    missing_external: float
    outside: int
    warning: str | None
    kind: str
    rows: tuple[int, int]
    recorded: int
    fewest: int


@dataclass(frozen=True)
class Spread:
    """A predictor in the training rows: a number's moments, or the share of each level."""

    mean: float = math.nan
    variance: float = math.nan
    quartiles: tuple[float, ...] = ()
    shares: tuple[float, ...] = ()
    codes: Codes = field(default_factory=Codes)
    domain: Domain = field(default_factory=Domain)


@dataclass(frozen=True)
class Drift:
    """A shift, and any `fault` that shows the column not to be what the model was trained on."""

    shift: Shift
    implausible: int
    fault: str | None


def spreads_of(
    inputs: Sequence[Input], training: pd.DataFrame, patients: Ints | None = None
) -> dict[str, Spread]:
    spreads, table = {}, encode(inputs, training)
    whose = np.arange(len(table)) if patients is None else patients
    for position, (item, values) in enumerate(zip(inputs, table.T, strict=True)):
        domain = domain_of(position, inputs, table, whose)
        codes = Codes() if item.levels else Codes.of(once_per_patient(values, patients))
        spreads[item.name] = replace(_spread(item, values), codes=codes, domain=domain)
    return spreads


def drifts(
    inputs: Sequence[Input],
    spreads: Mapping[str, Spread],
    trained: int,
    frame: pd.DataFrame,
    columns: Mapping[str, Column],
    patients: Ints | None = None,
) -> list[Drift]:
    return [
        _drift(
            item, spreads[item.name], trained, frame[item.name], columns.get(item.name), patients
        )
        for item in inputs
    ]


def _known_codes(item: Input, values: pd.Series) -> Floats:
    """The values that the model would use, which leaves out those that are not plausible."""
    codes = item.codes(values)
    return codes[~np.isnan(codes)]


def coding_fault(item: Input, before: Spread, values: pd.Series) -> str | None:
    """How the values show another coding than the model's. One row is enough to show it."""
    if item.categories:
        return _category_fault(item, before, values)
    known = _known_codes(item, values)
    if item.kind == "binary":
        is_binary = np.isin(known, (0, 1)).all()
        return None if is_binary else "holds values other than 0 and 1, or no and yes"
    if item.known:  # extracted, and so coded by its definition
        return None
    if (code := code_beyond(known, item.low, item.high)) is not None:
        return f"holds {code:g}, which looks like a code for a missing value"
    if has_new_zeros(item, before.quartiles, known):
        return "holds 0, which looks like a code for a missing value"
    return before.codes.fault(known)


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


def _drift(
    item: Input,
    before: Spread,
    trained: int,
    values: pd.Series,
    column: Column | None,
    patients: Ints | None,
) -> Drift:
    codes = item.codes(values)
    now, missing = _spread(item, codes), float(np.isnan(codes).mean())
    centres, implausible, doubt = (math.nan, math.nan), 0, None
    fault, known = coding_fault(item, before, values), codes[~np.isnan(codes)]
    if item.categories:
        outside = item.unseen(values)
    else:
        given = as_numbers(values, item.name)
        set_aside = given[np.isnan(codes) & ~np.isnan(given)]
        implausible = set_aside.size
        if item.kind == "binary":
            outside = ~np.isin(codes, (0, 1)) & ~np.isnan(codes)
            centres = (before.shares[1], now.shares[1] if known.size else math.nan)
        else:
            outside = (given < item.low) | (given > item.high)
            # The range comes first, unless it sets aside many different values, as other units do.
            is_varied = len(np.unique(set_aside)) > _MOST_CODES_FOR_MISSING
            judged = np.append(known, set_aside) if is_varied else known
            other_units, doubt = _unit_fault(item, before, judged)
            fault = fault if fault and before.codes != Codes() else other_units or fault
            stray, strays_doubt = _stray_fault(item, before, given, np.isnan(codes), patients)
            fault, doubt = fault or stray, doubt or strays_doubt
            enough = known.size >= ENOUGH_TO_JUDGE
            centres = (item.typical, float(np.median(known)) if enough else math.nan)
    if column and item.unit and column.unit and column.unit.casefold() != item.unit.casefold():
        fault = f"is in {column.unit}, but the model takes {item.unit}"
    if len(values) >= ENOUGH_TO_JUDGE:
        if values.count() == 0:
            fault = "is empty in every row, so it would be imputed for everyone"
        elif implausible and not known.size:
            fault = fault or "has no value in its plausible range, so it would all be imputed"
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
    gaps, beyond = (item.missing_share, missing), count_rows(outside, patients)
    rows, sizes = (trained, len(values)), _recorded(item, codes, patients)
    shift = Shift(item.name, *centres, smd, *gaps, beyond, warning, item.kind, rows, *sizes)
    return Drift(shift, implausible, fault)


def _recorded(item: Input, codes: Floats, patients: Ints | None) -> tuple[int, int]:
    known = ~np.isnan(codes)
    codes, whose = codes[known], np.flatnonzero(known) if patients is None else patients[known]
    values, sizes = np.unique(codes, return_counts=True)
    groups = [codes != values[sizes.argmax()]] if codes.size else []
    groups += [codes == level for level in range(item.levels)]
    counts = [count_all(whose[rows]) for rows in groups if rows.any()]
    return count_all(whose), min(counts, key=patients_in, default=0)


def _category_fault(item: Input, before: Spread, values: pd.Series) -> str | None:
    """A few new categories are to be expected. A common one under another name is not."""
    is_unseen, known = item.unseen(values), int(values.count())
    if not (unseen := int(is_unseen.sum())):
        return None
    other = f"categories other than the model's ({', '.join(item.categories)})"
    is_closed = OTHER not in item.categories
    if unseen > known / 2 and (known >= ENOUGH_TO_JUDGE or (is_closed and item.levels == 2)):
        return f"mostly holds {other}"
    is_numbered = is_closed and all(name.lstrip("-").isdecimal() for name in item.categories)
    present = _known_codes(item, values[~is_unseen])
    is_gone = any(
        share >= _SUSPECT_SHARE and share * known >= 3 and code not in present and name != OTHER
        for code, (name, share) in enumerate(zip(item.categories, before.shares, strict=True))
    )
    is_renamed = is_gone and unseen >= _SUSPECT_SHARE * known and not item.known
    return f"holds {other}" if is_numbered or is_renamed else None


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


def _stray_fault(
    item: Input, before: Spread, given: Floats, gaps: Mask, patients: Ints | None
) -> tuple[str | None, str | None]:
    """Other units or a code in some of the rows, which leaves the median where it was."""
    if not before.quartiles:
        return None, None
    width, middle = item.high - item.low, before.quartiles[-1] - before.quartiles[0]
    far = (given > item.high + width) | (given < item.low - width)
    if item.low > 0:
        far |= given < min(item.low / 2, item.low - middle / 4)
    known = ~np.isnan(given)

    def is_common(rows: Mask, share: float) -> bool:
        enough = patients_in(count_rows(rows, patients)) >= min_count()
        return enough and bool(rows.sum() >= share * known.sum())

    sign = "values far outside the training range, as if in other units or a code for missing"
    if is_common(far & ~gaps, _SUSPECT_SHARE) and not item.known:
        return f"has many {sign}", None
    if is_common(far & ~gaps, _DOUBTFUL_SHARE):
        return None, f"has {sign}"
    if is_common(known & gaps, _SUSPECT_SHARE):
        return None, "has many implausible values, which were counted as missing"
    return None, None
