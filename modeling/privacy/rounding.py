"""Rounding figures that would otherwise give a patient's value, or a small count, away."""

import math

import numpy as np

from cohortwise.modeling.arrays import Floats
from cohortwise.modeling.privacy.limit import min_count
from cohortwise.modeling.privacy.patients import fewest_to_describe


def rounded_outward(low: float, high: float) -> tuple[float, float]:
    size = (high - low) or abs(high) or 1.0
    decimals = -math.floor(math.log10(size / 6))
    step = 10.0**-decimals
    ends = math.floor(round(low / step, 6)) * step, math.ceil(round(high / step, 6)) * step
    return round(ends[0], decimals), round(max(ends[1], ends[0] + step), decimals)


def significant(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")


def share_step(share: float, rows: int) -> float:
    """The least of 0.5, 0.2, 0.1, 0.05 and so on that is above a small count and a standard error.

    The second costs no precision worth having, and covers patients who have several rows.
    """
    rows = max(rows, 1)
    least = min(max(min_count() / rows, math.sqrt(share * (1 - share) / rows)), 0.5)
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * each for each in (1, 2, 5, 10) if power * each >= least * (1 - 1e-9))


def rounded_share(share: float, rows: int) -> float:
    """Too rough to give its count back. It is 0 or 1 only if the share is."""
    if not 0 < share < 1:
        return share
    step = share_step(share, rows)
    return significant(min(max(round(share / step) * step, step), 1 - step), 10)


def rounded_mean(values: Floats) -> float:
    """To about a tenth of a standard deviation or, for yes or no, as a share."""
    if np.isin(values, (0, 1)).all():
        return rounded_share(float(values.mean()), len(values))
    return rounded_within(float(values.mean()), float(values.std()))


def rounded_within(value: float, spread: float) -> float:
    """To the decimals of the spread's second significant digit."""
    return round(value, 1 - math.floor(math.log10(spread))) if spread > 0 else value


def size_step() -> int:
    """What the sizes of analyses of nearly the same patients are rounded to."""
    return 10 * math.ceil(fewest_to_describe() / 10)


def auc_decimals(n: int, events: int) -> int:
    """For an AUC beside rounded sizes. It is a count of pairs over their number, which a finer
    figure would narrow down."""
    return 3 if (events - size_step() / 2) * (n - events - size_step()) >= 10**3 else 2
