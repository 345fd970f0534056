"""Signs, in a table's values, that several of its rows belong to one patient.

Each test sets the suspect pairs of rows against the next most similar pairs. A measurement acts
smoothly, so that both kinds of pair are about as alike; a patient's own rows stand out.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from scipy.special import bdtr

from cohortwise.modeling.arrays import Floats, Ints, Mask
from cohortwise.modeling.data.identifiers import could_be_id

# The first rows of a larger table hold enough of its repeats.
MOST_ROWS = 20_000
_MOST_COLUMNS = 30
_FEWEST_GROUPS = 20
_LARGEST_GROUP = 50
_ROWS_TRIED = 400
_NEIGHBOURS = 60
_BY_CHANCE = 1e-5


@dataclass(frozen=True)
class _Pairs:
    """Rows, each with a row that may be the same patient's, and a similar one that is not."""

    rows: Ints
    twins: Ints
    others: Ints

    def agree_in(self, y: Floats, ratio: float = 0.65) -> bool:
        """Whether twins differ in outcome far less often than the others, by a sign test."""
        within, across = (np.abs(y[self.rows] - y[each]) > 0 for each in (self.twins, self.others))
        return bool(within.sum() < ratio * across.sum()) and _is_rarer(within, across)

    def share(self, ranks: Floats) -> int:
        """How many columns are all but the same in twins, and unrelated in the others."""
        within, across, unrelated = (
            np.abs(ranks[self.rows] - ranks[each])
            for each in (self.twins, self.others, np.random.default_rng(0).permutation(self.rows))
        )
        fixed = within.mean(axis=0) < 0.2 * across.mean(axis=0)
        fixed &= across.mean(axis=0) > 0.7 * unrelated.mean(axis=0)
        return sum(
            _is_rarer(within[:, at] > across[:, at], across[:, at] > within[:, at])
            for at in np.flatnonzero(fixed)
        )


def grouping_columns(frame: pd.DataFrame, y: Floats) -> list[str]:
    """The columns whose equal values mark rows that are as alike as one patient's."""
    ranks = _ranks(frame)
    compared = np.arange(min(ranks.shape[1], _MOST_COLUMNS))
    found = []
    for at, name in enumerate(frame.columns):
        pairs = _pairs_by_value(frame[name])
        if pairs is None:
            continue
        # A hospital or a diagnosis fixes other columns too, but has many more rows than a patient.
        is_fine = frame[name].nunique() > frame[name].count() / 10
        shares = is_fine and pairs.share(ranks[:, compared[compared != at]]) > 1
        if could_be_id(frame[name]):
            is_suspect = shares or pairs.agree_in(y)
        else:  # Equal measurements may only have come from one batch of an assay.
            is_suspect = pairs.agree_in(y) if shares else pairs.agree_in(y, ratio=0.15)
        if is_suspect:
            found.append(name)
    return found


def has_like_rows(frame: pd.DataFrame, y: Floats) -> bool:
    """Whether rows have near copies, with the same outcome, far more often than by chance."""
    varied = frame.loc[:, frame.nunique() > 1]
    informative = (varied.notna().mean(axis=1) >= 0.5).to_numpy() & ~np.isnan(y)
    richest = varied.nunique().nlargest(_MOST_COLUMNS).index
    ranks, y = _ranks(varied[richest])[informative], y[informative]
    if not ranks.size or len(ranks) <= _NEIGHBOURS:
        return False
    random = np.random.default_rng(0)
    pairs, nearness = _nearest(ranks, random)
    by_chance = _nearest(random.permuted(ranks, axis=0), random)[1]
    for limit in (1e-9, 0.1, 0.25, 0.5):
        near = nearness < limit
        if near.mean() > 2 * (by_chance < limit).mean() and _Pairs(
            pairs.rows[near], pairs.twins[near], pairs.others[near]
        ).agree_in(y):
            return True
    # With this many measurements, exact copies are no coincidence, whatever their outcomes.
    return bool((varied.nunique() > 20).sum() >= 10 and (nearness == 0).mean() > 0.1)


def _is_rarer(first: Mask, second: Mask) -> bool:
    only_first, either = int((first & ~second).sum()), int((first ^ second).sum())
    return bool(bdtr(only_first, either, 0.5) < _BY_CHANCE)


def _ranks(frame: pd.DataFrame) -> Floats:
    """Each column from 0 to 1, with a missing value in the middle."""
    return frame.rank(pct=True).fillna(0.5).to_numpy(np.float64)


def _pairs_by_value(values: "pd.Series[Any]") -> _Pairs | None:
    """Rows two by two within each value, and a row of the next value."""
    codes = pd.factorize(values, sort=True)[0]
    rows = np.random.default_rng(0).permutation(np.flatnonzero(codes >= 0))
    rows = rows[np.argsort(codes[rows], kind="stable")]
    group, sizes = codes[rows], np.bincount(codes[rows])
    starts = np.cumsum(sizes) - sizes
    place = np.arange(len(rows)) - starts[group]
    paired = (place % 2 == 0) & (place + 1 < sizes[group]) & (sizes[group] <= _LARGEST_GROUP)
    first = np.flatnonzero(paired & (group + 1 < len(sizes)))
    if len(np.unique(group[first])) < _FEWEST_GROUPS:
        return None
    following = group[first] + 1
    others = starts[following] + place[first] % sizes[following]
    return _Pairs(rows[first], rows[first + 1], rows[others])


def _nearest(ranks: Floats, random: np.random.Generator) -> tuple[_Pairs, Floats]:
    """Some rows with their nearest rows, and that distance as a share of a farther neighbour's."""
    rows = random.permutation(len(ranks))[:_ROWS_TRIED]
    distances = cdist(ranks[rows], ranks, "cityblock")
    tried = np.arange(len(rows))
    distances[tried, rows] = np.inf
    far = min(_NEIGHBOURS, len(ranks) // 10)
    twins, others = np.argpartition(distances, (0, far), axis=1)[:, (0, far)].T
    near, farther = distances[tried, twins], distances[tried, others]
    nearness = np.divide(near, farther, out=np.ones(len(rows)), where=farther > 0)
    # Two rows that are each other's nearest are one piece of evidence.
    once = ~pd.DataFrame(np.sort(np.column_stack([rows, twins]))).duplicated().to_numpy()
    return _Pairs(rows[once], twins[once], others[once]), nearness[once]
