"""Boruta: a column matters if a forest keeps finding it more useful than any shuffled column."""

import numpy as np
from numpy.typing import NDArray
from scipy.stats import binom

from cohortwise.modeling.algorithms.forests import grow_forest
from cohortwise.modeling.arrays import Floats, Ints, Mask
from cohortwise.modeling.data.outcomes import Outcome
from cohortwise.modeling.data.splitting import SAMPLED_ROWS, at_most
from cohortwise.modeling.execution.workers import in_parallel
from cohortwise.modeling.privacy.limit import LEAST_LEAF
from cohortwise.modeling.privacy.patients import one_row_each
from cohortwise.modeling.selection.base import RankingSelector

_BINS = 31
_DEPTH = 5
_FEWEST_SHADOWS = 5
_BATCH = 4  # iterations between decisions: fixed, so that the number of workers changes nothing


class BorutaSelector(RankingSelector):
    """Keeps the columns that beat their shadows.

    A column that is still tentative is kept if its median importance is above the best shadow's.

    Args:
        iterations: The most forests to grow. It ends sooner when all is decided.
        trees: Trees in each forest.
        alpha: The level of the binomial tests, before correction for the number of columns.
        random_state: The seed.
    """

    def __init__(
        self, iterations: int = 100, trees: int = 100, alpha: float = 0.05, random_state: int = 0
    ) -> None:
        self.iterations = iterations
        self.trees = trees
        self.alpha = alpha
        self.random_state = random_state

    def _choose(self, x: Floats, y: Outcome, patients: Ints, levels: Ints) -> Mask:
        rows = at_most(y.events, SAMPLED_ROWS, self.random_state)
        binned, events = np.column_stack([_binned(values) for values in x[rows].T]), y.events[rows]
        count = x.shape[1]
        history, shadows = np.full((self.iterations, count), np.nan), np.empty((self.iterations, 3))
        confirmed, rejected = np.zeros(count, dtype=bool), np.zeros(count, dtype=bool)
        done = 0
        while done < self.iterations and not (confirmed | rejected).all():
            batch = range(done, min(done + _BATCH, self.iterations))
            tasks = (
                (binned[:, ~rejected], events, patients[rows], self.trees, (self.random_state, n))
                for n in batch
            )
            for number, found in zip(batch, in_parallel(_importances, tasks), strict=True):
                history[number, ~rejected], shadows[number] = found
            done = batch.stop
            hits = (history[:done] > shadows[:done, 2:]).sum(axis=0)
            undecided = ~(confirmed | rejected)
            confirmed |= undecided & (binom.sf(hits - 1, done, 0.5) < self.alpha / count)
            rejected |= undecided & (binom.cdf(hits, done, 0.5) < self.alpha / count)
        self.history_, self.shadows_ = history[:done], shadows[:done]
        self.decisions_ = np.select([confirmed, rejected], ["confirmed", "rejected"], "tentative")
        self.importances_ = np.nanmedian(self.history_, axis=0)
        promising = ~rejected & (self.importances_ > np.median(self.shadows_[:, 2]))
        return np.asarray(confirmed | promising)


def _binned(values: Floats) -> NDArray[np.uint8]:
    edges = np.unique(values)
    if len(edges) > _BINS:
        edges = np.unique(np.quantile(values, np.arange(1, _BINS) / _BINS, method="lower"))
    return np.searchsorted(edges, values).astype(np.uint8)


def _importances(
    x: Floats, y: Ints, patients: Ints, trees: int, seed: tuple[int, int]
) -> tuple[Floats, Floats]:
    """The columns', and their shadows' least, mean and greatest, in units of the mean shadow's."""
    # A column that is alike in a patient's rows would beat any shadow, just by telling who it is.
    rows = one_row_each(patients, seed[1])
    x, y, random = x[rows], y[rows], np.random.default_rng(seed)
    count = x.shape[1]
    shadows = random.permuted(x[:, np.arange(max(count, _FEWEST_SHADOWS)) % count], axis=0)
    both = np.hstack([x, shadows], dtype=np.float64)
    forest = grow_forest(
        both,
        y.astype(np.float64),
        trees=trees,
        depth=_DEPTH,
        tried=both.shape[1] ** -0.5,
        leaf=LEAST_LEAF,
        random_cuts=True,  # searching for the best cut lets numbers, shadows too, beat a yes/no
        seed=int(random.integers(2**31)),
    )
    gains = forest.feature_importance("gain")
    gains = gains / (gains[count:].mean() or 1.0)
    return gains[:count], np.array([gains[count:].min(), gains[count:].mean(), gains[count:].max()])
