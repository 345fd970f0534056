"""Harrell's and Uno's C up to the horizon, in Wolbers' form where an event competes."""

import math

import numpy as np

from cohortwise.modeling.arrays import Floats, Ints
from cohortwise.modeling.statistics.estimates import UNKNOWN, Estimate
from cohortwise.modeling.statistics.survival.censoring import Censoring, estimate_of


def concordance(
    follow_up: Censoring, risk: Floats, patients: Ints | None, weighted: bool = False
) -> Estimate:
    """The share of pairs in which the earlier event has the higher risk. Uno's is `weighted`.

    The interval is the infinitesimal jackknife's.
    """
    event, rank = follow_up.event, np.unique(risk, return_inverse=True)[1]
    order = 2 * follow_up.place + ~event  # whoever is censored at an event's time outlasts it
    weights = follow_up.weights if weighted else np.ones(len(risk))
    # An event is set against those still at risk, and those whom a competing event took earlier.
    sides = [(order, event * weights**2, np.ones(len(risk)))]
    if follow_up.competing.any():
        sides.append((-order, event * weights, follow_up.competing * weights))
    right, pairs = np.zeros(len(risk)), np.zeros(len(risk))
    for key, first, second in sides:
        for own, others, sign in ((first, second, -1), (second, first, 1)):
            concordant, every = _earlier(sign * key, -sign * rank, others)
            right += own * concordant
            pairs += own * every
    if not pairs.any():
        return UNKNOWN
    value = float(right.sum() / pairs.sum())
    found = estimate_of(value, (right - value * pairs) / (pairs.sum() / 2), patients)
    low, high = (end if math.isnan(end) else min(max(end, 0), 1) for end in found.interval)
    return Estimate(value, low, high)


def _earlier(key: Ints, rank: Ints, weights: Floats) -> tuple[Floats, Floats]:
    """For each row, the weight of the rows with a lower key and rank (half if tied), and of all.

    Rows are split by one bit of the rank at a time, which takes n log n steps in whole arrays.
    """
    count, rank = len(key), rank - rank.min()
    # Each row is asked about before any row of its key is counted.
    row = np.argsort(np.append(key, key), kind="stable")
    weight, rank = np.append(np.zeros(count), weights)[row], np.append(rank, rank)[row]
    every, lower = np.empty(2 * count), np.zeros(2 * count)
    every[row] = np.cumsum(weight)

    def so_far(values: Floats, groups: Ints) -> Floats:
        totals = np.cumsum(values)
        starts = np.append(True, groups[1:] != groups[:-1])
        return np.asarray(totals - np.maximum.accumulate(np.where(starts, totals - values, 0)))

    for bit in reversed(range(int(rank.max()).bit_length())):
        is_high = (rank >> bit & 1).astype(bool)
        lower += is_high * so_far(weight * ~is_high, rank >> bit + 1)
        moved = np.argsort(is_high, kind="stable")
        row, weight, rank, lower = row[moved], weight[moved], rank[moved], lower[moved]
    lower[row] = lower + so_far(weight, rank) / 2
    return lower[:count], every[:count]
