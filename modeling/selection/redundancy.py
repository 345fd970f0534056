"""Dropping columns that say what others already say."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from cohortwise.modeling.arrays import Floats, Ints, Mask
from cohortwise.modeling.data.inputs import Design
from cohortwise.modeling.data.outcomes import Outcome
from cohortwise.modeling.selection.base import Selector
from cohortwise.modeling.statistics.collinearity import variance_inflation

Correlation = Literal["pearson", "spearman"]


def correlations(x: Floats, method: Correlation) -> Floats:
    """Between the columns. A constant column correlates with nothing."""
    values = rankdata(x, axis=0) if method == "spearman" else x
    z = Design.fit(np.zeros(x.shape[1], dtype=np.int64), values, "standard").transform(values)
    return np.asarray(z.T @ z / len(z)).clip(-1, 1)


def inflation_factors(x: Floats, levels: Ints) -> Floats:
    """A categorical column's generalised factor is put on the scale of a single column's."""
    frame = pd.DataFrame(
        {str(n): x[:, n].astype(str) if count > 2 else x[:, n] for n, count in enumerate(levels)}
    )
    return np.array([each.adjusted**2 for each in variance_inflation(frame)])


def prune(matrix: Floats, order: Sequence[int], limit: float) -> list[tuple[int, int, float]]:
    """(dropped, kept, correlation) for each column too close to one kept earlier in `order`."""
    kept, pruned = np.zeros(len(matrix), dtype=bool), []
    for column in order:
        rival = int((np.abs(matrix[column]) * kept).argmax())
        if kept[rival] and abs(matrix[column, rival]) > limit:
            pruned.append((column, rival, float(matrix[column, rival])))
        else:
            kept[column] = True
    return pruned


class CorrelationPruner(Selector):
    """Of two columns correlated above the limit, keeps the one more correlated with the outcome.

    `pruned_` lists (dropped, kept, correlation). Columns of three or more categories all stay.

    Args:
        limit: The highest correlation allowed.
        method: "pearson" or "spearman".
    """

    def __init__(self, limit: float = 0.85, method: Correlation = "pearson") -> None:
        self.limit = limit
        self.method = method

    def _choose(self, x: Floats, y: Outcome, patients: Ints, levels: Ints) -> Mask:
        matrix = correlations(np.column_stack([x, y.residuals]), self.method)
        order = np.argsort(-np.abs(matrix[-1, :-1]), kind="stable")
        self.pruned_ = prune(matrix, order[levels[order] <= 2].tolist(), self.limit)
        return ~np.isin(np.arange(x.shape[1]), [dropped for dropped, _, _ in self.pruned_])


class VifPruner(Selector):
    """Drops the column with the highest variance inflation factor, until none is over the limit.

    Args:
        limit: The highest factor allowed.
    """

    def __init__(self, limit: float = 5.0) -> None:
        self.limit = limit

    def _choose(self, x: Floats, y: Outcome, patients: Ints, levels: Ints) -> Mask:
        kept = np.ones(x.shape[1], dtype=bool)
        while kept.sum() > 1:
            factors = np.nan_to_num(inflation_factors(x[:, kept], levels[kept]), nan=np.inf)
            if factors.max() <= self.limit:
                break
            kept[np.flatnonzero(kept)[factors.argmax()]] = False
        return kept
