"""Imputation as a step in a scikit-learn pipeline."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import validate_data

from cohortwise.modeling.arrays import Floats
from cohortwise.modeling.imputation.fitting import fit_imputation
from cohortwise.modeling.settings.section import ImputationMethod
from cohortwise.modeling.settings.study import ImputationSettings


class Imputer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Fill missing values. `transform` gives the first imputed set, and `transform_all` each.

    Args:
        method: "median", "mean", "forest" or "pmm".
        sets: The number of imputed sets, for "pmm".
        rounds: Rounds of the chain.
        trees: Trees in each forest.
        simple_below: A column missing less often than this gets its median or mode.
        categorical: The positions of columns of codes from 0. Those of 0 and 1 need not be listed.
        random_state: The seed.
    """

    def __init__(
        self,
        method: ImputationMethod = "median",
        sets: int = 5,
        rounds: int = 5,
        trees: int = 50,
        simple_below: float = 0.0,
        categorical: Sequence[int] = (),
        random_state: int = 0,
    ) -> None:
        self.method = method
        self.sets = sets
        self.rounds = rounds
        self.trees = trees
        self.simple_below = simple_below
        self.categorical = categorical
        self.random_state = random_state

    def fit(self, x: Any, y: object = None) -> Self:
        codes = validate_data(self, x, dtype=np.float64, ensure_all_finite="allow-nan")
        levels = 2 * ((codes == 0) | (codes == 1) | np.isnan(codes)).all(axis=0)
        for column in self.categorical:
            levels[column] = np.nanmax(codes[:, column]) + 1
        settings = ImputationSettings(
            method=self.method,
            sets=self.sets,
            rounds=self.rounds,
            trees=self.trees,
            simple_below=self.simple_below,
        )
        self.imputation_ = fit_imputation(codes, levels, settings, self.random_state)
        return self

    def transform(self, x: Any) -> Floats:
        return self.transform_all(x)[0]

    def transform_all(self, x: Any) -> list[Floats]:
        codes = validate_data(self, x, dtype=np.float64, ensure_all_finite="allow-nan", reset=False)
        return self.imputation_.complete(codes)
