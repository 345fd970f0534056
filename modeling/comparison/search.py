"""Grid search, and the outer step of nested cross-validation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from sklearn.model_selection import ParameterGrid

from cohortwise.common.errors import CohortwiseError, first_line
from cohortwise.modeling.algorithms.base import Algorithm, Parameters
from cohortwise.modeling.algorithms.boosters import CatBoost
from cohortwise.modeling.algorithms.catalog import PLAIN_LOGISTIC
from cohortwise.modeling.arrays import Floats, Ints
from cohortwise.modeling.dataset import Dataset
from cohortwise.modeling.inputs import Design
from cohortwise.modeling.leaves import merge_small_leaves
from cohortwise.modeling.recipe import Recipe, refit
from cohortwise.modeling.risk_model import RiskModel
from cohortwise.modeling.scoring import risk_of
from cohortwise.modeling.splitting import SAMPLED_ROWS, Pair, at_most, folds
from cohortwise.modeling.statistics.discrimination import Ranking
from cohortwise.modeling.study import Scaling
from cohortwise.modeling.training import TrainingRows


@dataclass(frozen=True)
class Search:
    """Settings are searched on the first imputed set, and on a sample of a large table."""

    folds: int
    repeats: int
    by: Literal["brier", "auc"]
    scaling: Scaling
    seed: int

    def best(self, algorithm: Algorithm, rows: TrainingRows) -> Parameters:
        candidates = list(ParameterGrid({k: list(v) for k, v in algorithm.grid.items()}))
        if len(candidates) == 1:
            return dict(candidates[0])
        sample = at_most(rows.y, SAMPLED_ROWS, self.seed)
        x, y = rows.sets[0][sample], rows.y[sample]
        merit = np.zeros(len(candidates))
        for fitted, held_out in folds(
            y, rows.patients[sample], self.folds, self.seed, self.repeats
        ):
            if len(np.unique(y[held_out])) < 2:
                continue
            z = self.design(algorithm, rows.levels, x[fitted]).transform(x)
            scores = algorithm.scores(candidates, z[fitted], y[fitted], z[held_out], self.seed)
            merit += [self._merit(algorithm, y[held_out], score) for score in scores]
        return dict(candidates[int(merit.argmax())])

    def design(self, algorithm: Algorithm, levels: Ints, x: Floats) -> Design:
        return Design.fit(levels, x, self.scaling if algorithm.scaled else None)

    def _merit(self, algorithm: Algorithm, y: Ints, score: Floats) -> float:
        if self.by == "auc" or algorithm.platt:
            return Ranking(y, score).auc_and_se()[0]
        return -float(np.mean((y - score) ** 2))


def outer_risks(
    training: TrainingRows, search: Search, algorithm: Algorithm, pair: Pair, columns: Ints
) -> Floats:
    """Search and fit without the held-out rows, then give their risks, averaged over the sets."""
    fitted, held_out = (training.part(rows, columns) for rows in pair)
    if not columns.size:
        return np.full(len(held_out.y), fitted.y.mean())
    parameters = search.best(algorithm, fitted)
    design = search.design(algorithm, fitted.levels, fitted.sets[0])
    fits = (
        algorithm.fit(parameters, design.transform(x), fitted.y, fitted.patients, search.seed)
        for x in fitted.sets
    )
    pairs = zip(fits, held_out.sets, strict=True)
    risks = [risk_of(fit, design.transform(x)) for fit, x in pairs]
    return np.asarray(np.mean(risks, axis=0))


def plain_out_of_fold(
    training: TrainingRows, pairs: Sequence[Pair], columns: Sequence[Ints]
) -> Floats:
    """The logistic sibling's risks over one round of folds, for its own threshold."""
    nothing_to_search = Search(folds=2, repeats=1, by="brier", scaling="standard", seed=0)
    risks = np.empty(len(training.y))
    for pair, kept in zip(pairs, columns, strict=False):
        risks[pair[1]] = outer_risks(training, nothing_to_search, PLAIN_LOGISTIC, pair, kept)
    return risks


def final_model(
    dataset: Dataset, rows: TrainingRows, search: Search, sibling: RiskModel, recipe: Recipe
) -> RiskModel:
    """Search on all of the training rows, and fit with the preprocessing that the sibling has."""
    recipe = replace(recipe, parameters=search.best(recipe.algorithm, rows))
    model = refit(recipe, dataset, preprocessing=sibling)
    for classifier in model.classifiers:
        if isinstance(classifier, CatBoost):
            merge_small_leaves(classifier.booster_)
    return model


def check_grid(algorithm: Algorithm) -> None:
    """Try each value of a user's grid on a toy table, so that a bad one stops the run at once."""
    random = np.random.default_rng(0)
    x, y = random.normal(size=(200, 3)), np.arange(200) % 2
    first: dict[str, Any] = {name: values[0] for name, values in algorithm.grid.items()}
    for name, values in algorithm.grid.items():
        for value in values:
            trial = first | {name: value}
            if isinstance(trees := trial.get("n_estimators"), int):
                trial["n_estimators"] = min(trees, 2)
            try:
                algorithm.scores([trial], x, y, x, 0)
            except Exception as error:  # each library raises its own kind
                raise CohortwiseError(
                    f"{algorithm.label} cannot be fitted with {first | {name: value}}: "
                    f"{first_line(error)}. Correct its grid in the study."
                ) from None
