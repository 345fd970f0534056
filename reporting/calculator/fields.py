"""What the calculator asks for, and which answers it accepts."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

from cohortwise.modeling.checks.shift import Spread
from cohortwise.modeling.data.codes import Codes
from cohortwise.modeling.data.inputs import OTHER, Input
from cohortwise.modeling.risk_model import RiskModel
from cohortwise.reporting.calculator.limits import Limits, declared_limits
from cohortwise.reporting.levels import in_order

_PREEXISTING = "From before admission, or found by the moment of prediction"
# How far from its usual range a true value is expected, as widths of that range and as factors.
_WIDTHS, _TIMES_HIGHER, _TIMES_LOWER = 2, 5, 3
# Above the usual range, half a width is always expected, and so is a third of the way to a limit.
_LEAST_WIDTHS, _PART_TO_LIMIT = 1 / 2, 1 / 3
# Litres for millilitres give a value that is tiny beside the typical one, or beside the range.
_TINY_OF_TYPICAL, _TINY_OF_RANGE = 100, 500


@dataclass(frozen=True)
class Field:
    """One of `choices`, each a code and its name, or else a number.

    A number is refused beyond `limits` (None is no limit), and gets a caution beyond `usual`. It
    must be confirmed if it is beyond `expected`, nearer to 0 than `tiny`, or none of the `values`.
    `not_above` are the positions of the fields that it cannot exceed, and `seldom_above` of those
    that it exceeds only once that is confirmed.
    """

    name: str
    label: str
    unit: str
    typical: float
    choices: tuple[tuple[float, str], ...] = ()
    meaning: str = ""
    limits: tuple[float | None, float | None] = (None, None)
    usual: tuple[float, float] = (0, 1)
    expected: tuple[float, float] = (0, 1)
    tiny: float = 0
    whole: bool = False
    values: tuple[float, ...] = ()
    not_above: tuple[int, ...] = ()
    seldom_above: tuple[int, ...] = ()


def fields_of(model: RiskModel, spreads: Mapping[str, Spread]) -> list[Field]:
    """Nothing in them follows from a column's extremes, which are single patients' values."""
    fields = []
    for item in model.inputs:
        spread = spreads[item.name]
        if item.levels:
            fields.append(_choice(item))
            continue
        declared = declared_limits(item, model.provenance)
        never, seldom = (
            tuple(at for at, name in enumerate(model.names) if name in higher)
            for higher in (
                declared.not_above,
                () if declared.not_above else spread.domain.not_above,
            )
        )
        field = _number(item, spread, declared)
        fields.append(replace(field, not_above=never, seldom_above=seldom))
    return fields


def _choice(item: Input) -> Field:
    levels = item.categories or (0.0, 1.0)
    names = ["Any other" if level == OTHER else item.name_of(level) for level in levels]
    choices = tuple((code, names[code]) for code in in_order(levels))
    is_condition = item.kind == "binary" and item.known == "assumed_preexisting"
    return Field(item.name, item.label, "", item.typical, choices, _PREEXISTING * is_condition)


def _number(item: Input, spread: Spread, declared: Limits) -> Field:
    is_declared = declared != Limits()
    # An extracted column is coded by its definition, and not by the codes that happen to occur.
    codes = Codes() if item.known or is_declared else spread.codes
    if codes.listed:
        choices = tuple((code, item.name_of(code)) for code in codes.listed)
        typical = min(codes.listed, key=lambda code: abs(code - item.typical))
        return Field(item.name, item.label, item.unit, typical, choices)
    stated = item.plausible or (-math.inf, math.inf)
    floor = 0 if item.low >= 0 and not (is_declared or item.plausible) else -math.inf
    least = max(declared.low, stated[0], codes.lowest, floor)
    most = min(declared.high, stated[1], codes.highest)
    is_coded = codes != Codes() and item.low % 1 == item.high % 1 == 0
    whole = declared.whole or spread.domain.whole or is_coded
    low, high = usual_range(item)
    low, high = max(low, least), min(high, most)
    typical = min(max(item.shareable().typical, low), high)
    values = () if declared.whole else spread.domain.values
    if values:
        typical = min(values, key=lambda value: abs(value - typical))
    return Field(
        item.name,
        item.label,
        item.unit,
        typical=round(typical) if whole else typical,
        meaning="; ".join(f"{code}: {name}" for code, name in item.value_names),
        limits=(least if least > -math.inf else None, most if most < math.inf else None),
        usual=(math.floor(low), math.ceil(high)) if whole else (low, high),
        expected=(least, most) if declared.whole else _expected(low, high, most),
        tiny=0 if whole else _tiny(low, high, typical),
        whole=whole,
        values=values,
    )


def usual_range(item: Input) -> tuple[float, float]:
    """The middle 98% of patients, less the most extreme few, rounded outward."""
    shared = item.shareable()
    low, high = shared.usual if shared.usual[0] < shared.usual[1] else (shared.low, shared.high)
    # A positive end stays positive, however wide the range.
    sizes = (min(high - low, 10 * low) if low > 0 else high - low), high - low
    first, last = (1 - math.floor(math.log10(size)) for size in sizes)
    first += low > 0 and round(low, first) == 0
    return (
        round(math.floor(round(low * 10.0**first, 6)) / 10.0**first, first),
        round(math.ceil(round(high * 10.0**last, 6)) / 10.0**last, last),
    )


def _expected(low: float, high: float, limit: float) -> tuple[float, float]:
    """A skewed measure, such as lactate, truly reaches several times its usual range. So does a
    slip of unit or of decimal point, and only a stated limit shows that there is room for both."""
    margin = _WIDTHS * (high - low)
    room = _PART_TO_LIMIT * (limit - high) if limit < math.inf else 0
    most = high + max(_LEAST_WIDTHS * (high - low), room)
    if low < 0:
        return low - margin, min(high + margin, most)
    ratio = high / low if low else math.inf
    reach = max(high + margin, high * min(ratio, _TIMES_HIGHER))
    return low / min(ratio, _TIMES_LOWER), min(reach, most)


def _tiny(low: float, high: float, typical: float) -> float:
    if low >= 0 and typical > 0:
        return min(typical / _TINY_OF_TYPICAL, low or math.inf)
    return (high - low) / _TINY_OF_RANGE if high - low >= _TINY_OF_RANGE else 0
