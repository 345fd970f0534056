"""Dropping columns that say what others already say."""

from typing import Literal

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from cohortwise.modeling.arrays import Floats, Ints, Mask
from cohortwise.modeling.data.inputs import Design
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


class CorrelationPruner(Selector):
    """Of two columns correlated above the limit, keeps the one more correlated with the outcome.

    `pruned_` lists (dropped, kept, correlation). Columns of three or more categories all stay.
    """

    def __init__(self, limit: float = 0.85, method: Correlation = "pearson") -> None:
        self.limit = limit
        self.method = method

    def _choose(self, x: Floats, y: Ints, patients: Ints, levels: Ints) -> Mask:
        matrix = correlations(np.column_stack([x, y]), self.method)
        kept = levels > 2
        self.pruned_: list[tuple[int, int, float]] = []
        for column in np.argsort(-np.abs(matrix[-1, :-1]), kind="stable"):
            if kept[column]:
                continue
            overlap = np.abs(matrix[column, :-1]) * (kept & (levels <= 2))
            if overlap.max() > self.limit:
                rival = int(overlap.argmax())
                self.pruned_.append((int(column), rival, float(matrix[column, rival])))
            else:
                kept[column] = True
        return kept


class VifPruner(Selector):
    """Drops the column with the highest variance inflation factor, until none is over the limit."""

    def __init__(self, limit: float = 5.0) -> None:
        self.limit = limit

    def _choose(self, x: Floats, y: Ints, patients: Ints, levels: Ints) -> Mask:
        kept = np.ones(x.shape[1], dtype=bool)
        while kept.sum() > 1:
            factors = np.nan_to_num(inflation_factors(x[:, kept], levels[kept]), nan=np.inf)
            if factors.max() <= self.limit:
                break
            kept[np.flatnonzero(kept)[factors.argmax()]] = False
        return kept
