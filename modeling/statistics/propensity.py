"""Propensity weights, matching, and the E-value."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from typing import Literal

import numpy as np

from cohortwise.modeling.arrays import Floats, Ints, Mask

Target = Literal["overlap", "ate", "att"]

CALIPER = 0.2  # standard deviations of the score's log odds
COMMON_OUTCOME = 0.15
_MOST_UNREPRESENTED = 0.1


@dataclass(frozen=True)
class Weights:
    """`slopes` are how each log weight moves with the score's log odds. `tilt` is each row's part
    in the population that the weighted groups stand for."""

    values: Floats
    slopes: Floats
    tilt: Floats


def balancing_weights(target: Target, score: Floats, exposed: Mask) -> Weights:
    """Li, Morgan and Zaslavsky's: the tilt, over the chance of the exposure that a row had."""
    ones = np.ones_like(score)
    tilt, slope = {
        "overlap": (score * (1 - score), 1 - 2 * score),
        "ate": (ones, 0 * ones),
        "att": (score, 1 - score),
    }[target]
    return Weights(tilt / np.where(exposed, score, 1 - score), slope - (exposed - score), tilt)


def is_represented(weights: Weights, score: Floats) -> bool:
    """Whether each group has patients of every kind that it must stand for.

    A kind of patient who hardly ever has one of the exposures is usually absent from that group.
    Its weights then look harmless, and the interval misses what is absent.
    """
    for chance in (score, 1 - score):
        order = np.argsort(chance)
        absent = order[np.cumsum(chance[order]) < 1]  # not one of these is expected in the group
        if weights.tilt[absent].sum() > _MOST_UNREPRESENTED * weights.tilt.sum():
            return False
    return True


def matched_pairs(log_odds: Floats, exposed: Mask, order: Ints) -> Ints:
    """The two rows of each pair. In `order`, each row of the smaller group takes its nearest free
    neighbour within the caliper."""
    seeks = exposed if 2 * exposed.sum() <= len(exposed) else ~exposed
    caliper = CALIPER * math.sqrt((log_odds[exposed].var() + log_odds[~exposed].var()) / 2)
    others = order[~seeks[order]]  # so that ties do not fall in the table's order
    free = others[np.argsort(log_odds[others], kind="stable")].tolist()
    scores, pairs = log_odds[free].tolist(), []
    seekers = order[seeks[order]]
    for row, score in zip(seekers.tolist(), log_odds[seekers].tolist(), strict=True):
        at = bisect_left(scores, score)
        if at == len(scores) or (at and score - scores[at - 1] < scores[at] - score):
            at -= 1
        if abs(scores[at] - score) <= caliper:
            pairs.append((row, free.pop(at)))
            del scores[at]
    return np.array(pairs, dtype=np.int64).reshape(-1, 2)


def e_value(ratio: float, is_hazard: bool, risk: float) -> float:
    """VanderWeele and Ding's, of an odds or hazard ratio. `risk` is that of the outcome."""
    ratio = max(ratio, 1 / ratio)
    if risk > COMMON_OUTCOME:
        root = math.sqrt(ratio)
        ratio = (1 - 0.5**root) / (1 - 0.5 ** (1 / root)) if is_hazard else root
    return ratio + math.sqrt(ratio * (ratio - 1))
