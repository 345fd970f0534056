"""A fitted imputation, as plain arrays and text. A row's answer depends on that row alone."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cohortwise.modeling.arrays import Floats, Ints, Mask
from cohortwise.modeling.privacy.limit import LEAST_LEAF

DONOR_POOL = 5


@dataclass(frozen=True)
class ForestColumn:
    """LightGBM forests as text: one for a number, and one for each level of a discrete column
    (a single one for the second level of two), of which the likeliest wins."""

    column: int
    predictors: Ints
    discrete: bool
    forests: tuple[str, ...]

    def values(self, completed: Floats, chance: Floats) -> Floats:
        known = completed[:, self.predictors]
        means = np.column_stack([_parsed(f).predict(known, num_threads=1) for f in self.forests])
        if not self.discrete:
            return means[:, 0]
        likeliest = means[:, 0] > 0.5 if len(self.forests) == 1 else means.argmax(axis=1)
        return np.asarray(likeliest, dtype=np.float64)


@dataclass(frozen=True)
class MatchedColumn:
    """Predictive mean matching. Term k is column predictors[k], or its indicator of category[k].

    The donors are sorted by their predicted mean. `donor_values` are real patients' values.
    """

    column: int
    predictors: Ints
    category: Ints
    coefficients: Floats
    intercept: float
    donor_means: Floats
    donor_values: Floats

    def values(self, completed: Floats, chance: Floats) -> Floats:
        terms = matching_terms(completed, self.predictors, self.category)
        # Not a matrix product, whose rounding depends on how many rows there are.
        means = (terms * self.coefficients).sum(axis=1) + self.intercept
        count = len(self.donor_means)
        width = min(2 * DONOR_POOL, count)
        first = np.clip(np.searchsorted(self.donor_means, means) - DONOR_POOL, 0, count - width)
        near = first[:, None] + np.arange(width)
        order = np.argsort(np.abs(self.donor_means[near] - means[:, None]), axis=1, kind="stable")
        drawn = order[np.arange(len(means)), (chance * min(DONOR_POOL, count)).astype(int)]
        return np.asarray(self.donor_values[first + drawn])

    def grouped(self, discrete: bool, group_rows: int) -> Self:
        """Each run of neighbouring donors is replaced by its mean, or by its commonest level."""
        groups = max(1, len(self.donor_means) // group_rows)
        means = [run.mean() for run in np.array_split(self.donor_means, groups)]
        values = [
            np.bincount(run.astype(int)).argmax() if discrete else run.mean()
            for run in np.array_split(self.donor_values, groups)
        ]
        return replace(self, donor_means=np.array(means), donor_values=np.array(values, float))


Chain = tuple[ForestColumn | MatchedColumn, ...]


@dataclass(frozen=True)
class Imputation:
    """Gaps start at `fill`, then each chain (one per imputed set) passes over them `sweeps` times.

    A simple imputation has one empty chain.
    """

    fill: Floats
    levels: Ints
    chains: tuple[Chain, ...] = ((),)
    sweeps: int = 0
    holds_donors: bool = False

    def complete(self, codes: Floats) -> list[Floats]:
        """One completed copy of the codes for each imputed set."""
        missing = np.isnan(codes)
        start = np.where(missing, self.fill, codes)
        sets = [start.copy() for _ in self.chains]
        keys = row_keys(start) if any(self.chains) else np.empty(0, np.uint64)
        for number, (chain, completed) in enumerate(zip(self.chains, sets, strict=True)):
            for sweep in range(self.sweeps):
                for model in chain:
                    refill(model, completed, missing, keys, salt=number * self.sweeps + sweep)
        return sets

    def without_donors(self, group_rows: int = LEAST_LEAF) -> Self:
        """A form that holds no patient's value. Risks change only for rows with a gap."""
        if not self.holds_donors:
            return self
        chains = tuple(
            tuple(
                model.grouped(self.levels[model.column] > 0, group_rows)
                for model in chain
                if isinstance(model, MatchedColumn)
            )
            for chain in self.chains
        )
        return replace(self, chains=chains, holds_donors=False)


Keys = NDArray[np.uint64]


def row_keys(values: Floats) -> Keys:
    """A hash of each row, from which its random draws come, so that its batch does not matter."""
    return np.asarray(pd.util.hash_pandas_object(pd.DataFrame(values), index=False), np.uint64)


def refill(
    model: ForestColumn | MatchedColumn,
    completed: Floats,
    missing: Mask,
    keys: Keys,
    salt: int,
) -> None:
    rows = np.flatnonzero(missing[:, model.column])
    if rows.size:
        mixed = pd.util.hash_array(keys[rows] + np.uint64(salt * missing.shape[1] + model.column))
        chance = (mixed >> np.uint64(11)) / 2.0**53
        completed[rows, model.column] = model.values(completed[rows], chance)


def matching_terms(completed: Floats, predictors: Ints, category: Ints) -> Floats:
    values = completed[:, predictors]
    return np.ascontiguousarray(np.where(category < 0, values, values == category))


@lru_cache(maxsize=128)
def _parsed(forest: str) -> Any:
    import lightgbm  # slow to import, and most models have no need of it

    return lightgbm.Booster(model_str=forest)
