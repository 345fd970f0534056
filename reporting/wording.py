"""Numbers and lists as a journal prints them."""

import math
from collections.abc import Iterable

NOT_AVAILABLE = "–"
NOT_CHECKED = (
    "This copy of the model keeps no record of the rows that it was developed or recalibrated on, "
    "so it could not check that these patients are others. If some are the same, the figures are "
    "too good."
)


def fixed(value: float | None, decimals: int = 2) -> str:
    if value is None or not math.isfinite(value):
        return NOT_AVAILABLE
    return f"{value:z,.{decimals}f}".replace("-", "−")


def significant(value: float | None, digits: int = 3) -> str:
    """Rounded to about `digits` significant digits, but never in the whole part."""
    if value is None or not math.isfinite(value):
        return NOT_AVAILABLE
    text = fixed(value, decimals_for(value, digits))
    return text.rstrip("0").rstrip(".") if "." in text else text


def decimals_for(size: float, digits: int = 3) -> int:
    """The decimals that show `digits` significant digits of a number of this size."""
    if not size or not math.isfinite(size):
        return 0
    return max(0, digits - 1 - math.floor(math.log10(abs(size))))


def span(low: float | None, high: float | None, decimals: int = 2) -> str:
    ends = fixed(low, decimals), fixed(high, decimals)
    return NOT_AVAILABLE if NOT_AVAILABLE in ends else " to ".join(ends)


def interval(value: float | None, low: float | None, high: float | None, decimals: int = 2) -> str:
    estimate, ends = fixed(value, decimals), span(low, high, decimals)
    return estimate if NOT_AVAILABLE in (estimate, ends) else f"{estimate} ({ends})"


def percent(share: float | None, decimals: int = 1) -> str:
    if share is None or not math.isfinite(share):
        return NOT_AVAILABLE
    return f"{fixed(100 * share, decimals)}%"


def amount(value: float, unit: str) -> str:
    """A unit such as 10⁹/L needs a sign before it, or would run into the number."""
    if unit == "points" and value == 1:
        return "1 point"
    return f"{significant(value)} {'× ' * unit[:1].isdigit()}{unit}".strip()


def p_value(p: float | None) -> str:
    if p is not None and p < 0.001:
        return "<0.001"
    if p is not None and p > 0.99:
        return ">0.99"
    return fixed(p, 3 if p is not None and p < 0.1 else 2)


def listed(items: Iterable[str], most: int | None = None) -> str:
    """Items as in a sentence: "a, b and c", or "a, b and 7 more"."""
    names = list(items)
    if most is not None and len(names) > most + 1:
        names = [*names[:most], f"{len(names) - most} more"]
    comma = "; " if any("," in name for name in names) else ", "
    return " and ".join(filter(None, [comma.join(names[:-1]), *names[-1:]]))


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
