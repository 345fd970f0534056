"""Fitting each method of imputation to the codes of training rows."""

import numpy as np

from cohortwise.modeling.algorithms.forests import grow_forest
from cohortwise.modeling.arrays import Floats, Ints, Mask
from cohortwise.modeling.data.splitting import SAMPLED_ROWS
from cohortwise.modeling.execution.workers import in_parallel
from cohortwise.modeling.imputation.fitted import (
    Chain,
    ForestColumn,
    Imputation,
    MatchedColumn,
    matching_terms,
    refill,
    row_keys,
)
from cohortwise.modeling.privacy.limit import LEAST_LEAF
from cohortwise.modeling.settings.study import ImputationSettings

# This bounds each column's model, so that the work grows in proportion to the table.
MOST_PREDICTORS = 30
_FEWEST_OBSERVED = 4 * LEAST_LEAF
_SETTLED = 0.005  # the mean squared change in a round, in variances of the columns
_RIDGE = 1e-4


def fit_imputation(
    codes: Floats,
    levels: Ints,
    settings: ImputationSettings,
    seed: int,
    for_new_rows: bool = True,
    leaf: int = LEAST_LEAF,
) -> Imputation:
    """Learn to fill the gaps of these codes.

    `for_new_rows` also models the columns that have no gap here, since a new row may. `leaf` is the
    fewest rows in a leaf of a forest.
    """
    missing = np.isnan(codes)
    fill = np.array(
        [
            _center(values[~gaps], count, settings.method == "mean")
            for values, gaps, count in zip(codes.T, missing.T, levels, strict=True)
        ]
    )
    if settings.method not in ("forest", "pmm"):
        return Imputation(fill, levels)
    random = np.random.default_rng(seed)
    if len(codes) > SAMPLED_ROWS:
        rows = np.sort(random.choice(len(codes), SAMPLED_ROWS, replace=False))
        codes, missing = codes[rows], missing[rows]
    share = missing.mean(axis=0)
    modelled = (share >= settings.simple_below) & ((share > 0) | for_new_rows)
    modelled &= ((~missing).sum(axis=0) >= _FEWEST_OBSERVED) & (codes.shape[1] > 1)
    start = np.where(missing, fill, codes)
    predictors = {
        int(column): _best_predictors(start, missing, column)
        for column in np.argsort(share, kind="stable")
        if modelled[column]
    }
    if settings.method == "forest":
        chain = _forest_chain(start, missing, levels, predictors, settings, seed, leaf)
        return Imputation(fill, levels, (chain,), sweeps=1)
    chains = tuple(
        _matching_chain(start.copy(), missing, levels, predictors, settings.rounds, generator)
        for generator in random.spawn(settings.sets)
    )
    return Imputation(fill, levels, chains, settings.rounds, holds_donors=any(chains))


def _center(observed: Floats, levels: int, mean: bool) -> float:
    if not observed.size:
        return 0.0
    if levels:
        return float(np.bincount(observed.astype(int)).argmax())
    return float(observed.mean() if mean else np.median(observed))


def _best_predictors(start: Floats, missing: Mask, column: int) -> Ints:
    others = np.delete(np.arange(start.shape[1]), column)
    if len(others) <= MOST_PREDICTORS:
        return others
    sample = start[np.flatnonzero(~missing[:, column])[:2000]]
    sample -= sample.mean(axis=0)
    strength = np.abs(sample[:, column] @ sample) / (np.linalg.norm(sample, axis=0) + 1e-12)
    return np.sort(others[np.argsort(-strength[others], kind="stable")[:MOST_PREDICTORS]])


def _forest_chain(
    completed: Floats,
    missing: Mask,
    levels: Ints,
    predictors: dict[int, Ints],
    settings: ImputationSettings,
    seed: int,
    leaf: int,
) -> Chain:
    """A round grows its forests side by side, then refills the columns from least missing to most.

    As in missForest, the rounds end once the filled values stop settling. The chain holds every
    round's forests, so that a new row goes the way that the training rows went.
    """

    def forests(columns: list[int]) -> list[ForestColumn]:
        tasks = (
            (completed[~missing[:, c]], c, predictors[c], levels, settings.trees, leaf, seed + c)
            for c in columns
        )
        return list(in_parallel(_forest_column, tasks))

    gappy = [column for column in predictors if missing[:, column].any()]
    spread = completed.std(axis=0) + 1e-12
    keys, last_change, chain = row_keys(completed), np.inf, []
    for _ in range(settings.rounds):
        before, models = completed.copy(), forests(gappy)
        for model in models:
            refill(model, completed, missing, keys, salt=0)
        chain += models
        change = np.sum(((completed - before) / spread) ** 2) / max(missing.sum(), 1)
        if change >= last_change or change < _SETTLED:
            break
        last_change = change
    return (*chain, *forests([column for column in predictors if column not in gappy]))


def _forest_column(
    observed: Floats, column: int, predictors: Ints, levels: Ints, trees: int, leaf: int, seed: int
) -> ForestColumn:
    values, count = observed[:, column], levels[column]
    targets = [values] if count <= 2 else [1.0 * (values == level) for level in range(count)]
    forests = tuple(
        grow_forest(
            observed[:, predictors],
            target,
            trees=trees,
            depth=10,
            leaves=32,
            tried=0.5,
            leaf=leaf,
            seed=seed,
            bins=31,
            categorical=np.flatnonzero(levels[predictors] > 2).tolist(),
        ).model_to_string()
        for target in targets
    )
    return ForestColumn(column, predictors, bool(count), forests)


def _matching_chain(
    completed: Floats,
    missing: Mask,
    levels: Ints,
    predictors: dict[int, Ints],
    rounds: int,
    random: np.random.Generator,
) -> Chain:
    keys = row_keys(completed)
    models = {}
    for remaining in reversed(range(rounds)):
        for column, others in predictors.items():
            if remaining == 0 or missing[:, column].any():
                rows = random.permutation(np.flatnonzero(~missing[:, column]))  # breaks ties
                models[column] = _matched_column(completed[rows], column, others, levels, random)
                refill(models[column], completed, missing, keys, int(random.integers(2**30)))
    return tuple(models[column] for column in predictors)


def _matched_column(
    observed: Floats, column: int, others: Ints, levels: Ints, random: np.random.Generator
) -> MatchedColumn:
    """Donors are placed by the fitted line, and recipients by a draw from its posterior."""
    spread = [(c, k) for c in others for k in (range(1, levels[c]) if levels[c] > 2 else [-1])]
    predictors, category = np.array(spread, dtype=np.int64).T
    terms = matching_terms(observed, predictors, category)
    varies = np.ptp(terms, axis=0) > 0
    center, scale = terms.mean(axis=0), np.where(varies, terms.std(axis=0), np.inf)
    z = (terms - center) / scale
    inverse = np.linalg.inv(z.T @ z + _RIDGE * len(z) * np.eye(z.shape[1]))
    values = target = observed[:, column]
    if levels[column] > 2:
        # Categories are scored along the direction that the other columns predict best.
        indicators = 1.0 * (values[:, None] == np.arange(levels[column]))
        fitted = z @ (inverse @ (z.T @ indicators))
        target = indicators @ np.linalg.eigh(fitted.T @ fitted)[1][:, -1]
    target = target - target.mean()
    slopes = inverse @ (z.T @ target)
    means = z @ slopes
    sigma = np.sqrt(np.sum((target - means) ** 2) / random.chisquare(max(len(z) - z.shape[1], 1)))
    drawn = slopes + sigma * np.linalg.cholesky(inverse) @ random.standard_normal(len(slopes))
    order = np.argsort(means, kind="stable")
    intercept = sigma * random.standard_normal() / np.sqrt(len(z)) - (drawn / scale) @ center
    return MatchedColumn(
        column, predictors, category, drawn / scale, float(intercept), means[order], values[order]
    )
