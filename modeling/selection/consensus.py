"""Agreement between selectors."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from sklearn.base import clone

from cohortwise.modeling.arrays import Floats, Ints, Mask
from cohortwise.modeling.data.outcomes import Outcome
from cohortwise.modeling.selection.base import RankingSelector

Combination = Literal["borda", "intersection"]


def ranks_of(selector: RankingSelector, top: int | None) -> Floats:
    """From 1 for its best column, and NaN for those that it did not choose or that miss the top."""
    order = np.argsort(-np.where(selector.support_, selector.importances_, -np.inf), kind="stable")
    ranks = np.argsort(order) + 1.0
    return np.where(selector.support_ & (ranks <= (top or np.inf)), ranks, np.nan)


def consensus(
    ranks: Floats, combine: Combination, top: int | None, keep: int | None
) -> tuple[Mask, Floats]:
    """The columns kept, and Borda points, from a row of ranks for each selector.

    First place earns as many points as there are places. Columns that every selector chose come
    first; "borda" then admits the others by their points.
    """
    points = np.nansum((top or ranks.shape[1]) + 1 - ranks, axis=0)
    unanimous = np.isnan(ranks).sum(axis=0) == 0
    eligible = unanimous if combine == "intersection" else points > 0
    order = np.lexsort((-points, ~unanimous))
    return np.isin(np.arange(len(points)), order[eligible[order]][:keep]), points


class ConsensusSelector(RankingSelector):
    """Keeps the columns that several selectors agree on.

    Args:
        selectors: The selectors that rank the columns.
        combine: "borda" or "intersection".
        top: How many of each selector's columns count.
        keep: How many to keep in the end.
    """

    def __init__(
        self,
        selectors: Sequence[RankingSelector],
        combine: Combination = "borda",
        top: int | None = None,
        keep: int | None = None,
    ) -> None:
        self.selectors = selectors
        self.combine = combine
        self.top = top
        self.keep = keep

    def _choose(self, x: Floats, y: Outcome, patients: Ints, levels: Ints) -> Mask:
        self.selectors_ = [clone(each).fit(x, y, patients, levels) for each in self.selectors]
        ranks = np.array([ranks_of(each, self.top) for each in self.selectors_])
        kept, self.importances_ = consensus(ranks, self.combine, self.top, self.keep)
        return kept
