"""What a calculator asks for, and which answers it accepts."""

import math
from dataclasses import dataclass

from cohortwise.modeling.data.inputs import Input
from cohortwise.modeling.privacy.rounding import rounded_outward

RESEARCH_ONLY = (
    "For research only. This is not a medical device, and must not guide the care of a patient."
)

_WIDTHS_BEYOND = 3
_BOUNDED_UNITS = ("%", "points")


@dataclass(frozen=True)
class Field:
    """One of `levels`, or a number that is refused beyond `limits` and doubted beyond `usual`."""

    name: str
    label: str
    unit: str
    levels: tuple[str, ...]
    typical: float
    usual: tuple[float, float] = (0, 1)
    limits: tuple[float, float] = (0, 1)


def field_for(item: Input) -> Field:
    if item.kind != "numeric":
        return Field(item.name, item.label, "", item.categories or ("No", "Yes"), item.typical)
    # The limits follow from the usual range alone: the extremes are single patients' values.
    low, high = item.common or rounded_outward(*item.usual)
    below, above = low - _WIDTHS_BEYOND * (high - low), high + _WIDTHS_BEYOND * (high - low)
    if item.unit in _BOUNDED_UNITS and item.usual[1] == item.high:  # many are at the scale's top
        above = high
    widest = rounded_outward(max(below, 0) if item.low >= 0 else below, above)
    # A stated range may be open at one end.
    least, most = (
        stated if math.isfinite(stated) else other
        for stated, other in zip(item.plausible or widest, widest, strict=True)
    )
    limits = least, most
    usual = max(low, limits[0]), min(high, limits[1])
    typical = min(max(float(f"{item.typical:.3g}"), usual[0]), usual[1])
    return Field(item.name, item.label, item.unit, (), typical, usual, limits)
