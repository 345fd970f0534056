"""Tree ensembles as scikit-learn classifiers, whose whole fitted state is a native `booster_`.

They call each library's own interface on one thread.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin

from cohortwise.modeling.algorithms.forests import ONE_THREAD, grow_forest
from cohortwise.modeling.arrays import Floats, Ints
from cohortwise.modeling.privacy.limit import LEAST_LEAF

# A row's hessian in logistic loss is at most this, so a least sum of them is a least count of rows.
ROW_HESSIAN = 1 / 4
_BINS = 63

# From the scores so far to the gradient and hessian of the loss.
Objective = Callable[[Any, Any], tuple[Floats, Floats]]


class Booster(ClassifierMixin, BaseEstimator, ABC):  # type: ignore[misc]
    """A classifier of outcomes coded 0 and 1."""

    booster_: Any
    classes_ = np.array([0, 1])

    @abstractmethod
    def risk(self, x: Floats, trees: int = 0) -> Floats:
        """The risk from the first trees, or from all of them."""

    def predict_proba(self, x: Floats) -> Floats:
        risk = self.risk(np.asarray(x, dtype=np.float64))
        return np.column_stack([1 - risk, risk])

    def predict(self, x: Floats) -> Ints:
        return (self.predict_proba(x)[:, 1] >= 0.5).astype(np.int64)


class RandomForest(Booster):
    """A probability forest: the mean over LightGBM trees of each leaf's event rate.

    Args:
        n_estimators: The number of trees.
        max_depth: The depth of each.
        min_samples_leaf: The fewest rows in a leaf.
        random_state: The seed.
    """

    _narrowing = 0.5  # each split tries the square root of the columns

    def __init__(
        self,
        n_estimators: int = 300,
        max_depth: int = 8,
        min_samples_leaf: int = 10,
        random_state: int = 0,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.random_state = random_state

    def fit(self, x: Floats, y: Ints) -> Self:
        x = np.asarray(x, dtype=np.float64)
        self.booster_ = grow_forest(
            x,
            np.asarray(y, dtype=np.float64),
            trees=self.n_estimators,
            depth=self.max_depth,
            tried=x.shape[1] ** -self._narrowing,
            leaf=self.min_samples_leaf,
            seed=self.random_state,
        )
        return self

    def risk(self, x: Floats, trees: int = 0) -> Floats:
        return np.asarray(self.booster_.predict(x, num_iteration=trees, num_threads=1).clip(0, 1))


class Boosting(Booster):
    """Gradient boosting, with the same settings in each library.

    Args:
        n_estimators: The number of trees.
        max_depth: The depth of each.
        learning_rate: The shrinkage of each tree.
        subsample: The share of rows for each tree.
        colsample: The share of columns tried. By default it falls as their number grows.
        l2: The penalty on a leaf's value.
        random_state: The seed.
        min_samples_leaf: The fewest rows in a leaf.
    """

    def __init__(
        self,
        n_estimators: int = 300,
        max_depth: int = 4,
        learning_rate: float = 0.05,
        subsample: float = 1.0,
        colsample: float | None = None,
        l2: float = 1.0,
        random_state: int = 0,
        min_samples_leaf: int = LEAST_LEAF,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_depth = max_depth
        self.learning_rate = learning_rate
        self.subsample = subsample
        self.colsample = colsample
        self.l2 = l2
        self.random_state = random_state
        self.min_samples_leaf = min_samples_leaf

    @abstractmethod
    def decision_function(self, x: Floats, trees: int = 0) -> Floats:
        """The sum of the first trees, or of all of them."""

    def risk(self, x: Floats, trees: int = 0) -> Floats:
        return np.asarray(expit(self.decision_function(x, trees)))

    def _share_of_columns(self, x: Floats) -> float:
        return self.colsample or min(1.0, 1.5 * float(np.shape(x)[1] ** -0.5))

    def _blurred(self, x: Floats) -> Floats:
        """For libraries that keep training values as split points. Extremes, which no leaf may set
        apart anyway, are drawn in, and values are rounded down to four digits of their range."""
        x = np.asarray(x, dtype=np.float64)
        ordered = np.array(x.T, order="C")  # Sorting along the rows of memory is far quicker.
        ordered.sort()
        last = np.maximum(np.count_nonzero(np.isfinite(ordered), axis=1) - 1, 0)
        inward, columns = np.minimum(self.min_samples_leaf - 1, last // 2), np.arange(len(ordered))
        low, high = ordered[columns, inward], ordered[columns, last - inward]
        scale = 10.0 ** (3 - np.floor(np.log10(np.where(high > low, high - low, 1))))
        blurred = np.clip(x, low, high)
        blurred *= scale
        blurred += 1e-6
        rounded: Floats = np.divide(np.floor(blurred, out=blurred), scale, out=blurred)
        return rounded


class LightGBM(Boosting):
    _objective, _fewest_rows = "binary", 20

    def fit(self, x: Floats, y: Ints) -> Self:
        return self._train(x, y, self._objective)

    def _train(self, x: Floats, y: Ints, objective: str | Objective) -> Self:
        import lightgbm

        settings = ONE_THREAD | {
            "objective": objective,
            "max_depth": self.max_depth,
            "num_leaves": min(2**self.max_depth, 63),
            "learning_rate": self.learning_rate,
            "bagging_fraction": self.subsample,
            "bagging_freq": 1,
            "feature_fraction": self._share_of_columns(x),
            "lambda_l2": self.l2,
            "min_data_in_leaf": self._fewest_rows,
            "min_sum_hessian_in_leaf": self.min_samples_leaf * ROW_HESSIAN,
            "max_bin": _BINS,
            "seed": self.random_state,
        }
        rows = lightgbm.Dataset(np.asarray(x, dtype=np.float64), np.asarray(y))
        self.booster_ = lightgbm.train(settings, rows, self.n_estimators)
        return self

    def decision_function(self, x: Floats, trees: int = 0) -> Floats:
        raw = self.booster_.predict(x, num_iteration=trees, raw_score=True, num_threads=1)
        return np.asarray(raw)


class XGBoost(Boosting):
    def fit(self, x: Floats, y: Ints) -> Self:
        return self._train(x, y)

    def _train(self, x: Floats, y: Ints, objective: Objective | None = None, **more: Any) -> Self:
        import xgboost

        settings = {
            "objective": "binary:logistic",
            "max_depth": self.max_depth,
            "eta": self.learning_rate,
            "subsample": self.subsample,
            "colsample_bytree": self._share_of_columns(x),
            "lambda": self.l2,
            "min_child_weight": self.min_samples_leaf * ROW_HESSIAN,
            "max_bin": _BINS,
            "nthread": 1,
            "seed": self.random_state,
        }
        rows = xgboost.QuantileDMatrix(self._blurred(x), np.asarray(y), max_bin=_BINS, nthread=1)
        self.booster_ = xgboost.train(settings | more, rows, self.n_estimators, obj=objective)
        return self

    def decision_function(self, x: Floats, trees: int = 0) -> Floats:
        raw = self.booster_.inplace_predict(x, iteration_range=(0, trees), predict_type="margin")
        return np.asarray(raw, np.float64)


class CatBoost(Boosting):
    def fit(self, x: Floats, y: Ints) -> Self:
        from catboost import CatBoostClassifier

        return self._train(x, y, partial(CatBoostClassifier, boost_from_average=True))

    def _train(self, x: Floats, y: Ints, kind: Callable[..., Any], **of_rows: Any) -> Self:
        self.booster_ = kind(
            iterations=self.n_estimators,
            depth=self.max_depth,
            learning_rate=self.learning_rate,
            subsample=self.subsample,
            rsm=self._share_of_columns(x),
            l2_leaf_reg=self.l2,
            border_count=31,
            leaf_estimation_iterations=1,
            metric_period=self.n_estimators,
            thread_count=1,
            random_seed=self.random_state,
            logging_level="Silent",
            allow_writing_files=False,
        ).fit(np.asfortranarray(self._blurred(x), dtype=np.float32), np.asarray(y), **of_rows)
        return self

    def decision_function(self, x: Floats, trees: int = 0) -> Floats:
        columns = np.asfortranarray(x, dtype=np.float32)
        raw = self.booster_.predict(columns, "RawFormulaVal", ntree_end=trees, thread_count=1)
        return np.asarray(raw)
