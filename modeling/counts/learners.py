"""The paper's five classifiers and five regressors. It tunes none, so their settings are fixed."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from cohortwise.modeling.algorithms.adapters.scikit_learn import ScikitLearn
from cohortwise.modeling.algorithms.base import Algorithm, fixed_budget
from cohortwise.modeling.algorithms.boosters import LightGBM, RandomForest
from cohortwise.modeling.algorithms.catalog import ALGORITHMS
from cohortwise.modeling.arrays import Floats
from cohortwise.modeling.data.inputs import Design
from cohortwise.modeling.data.splitting import at_most


class _Bagging(RandomForest):
    _narrowing = 0


class _Boosting(LightGBM):
    _fewest_rows = 3


class _BoostedCounts(_Boosting):
    _objective = "regression"


def _algorithm(label: str, estimator: Any, most_rows: int | None = None) -> Algorithm:
    return Algorithm("", label, estimator, ScikitLearn(), most_rows=most_rows)


_BOOSTING: Any = {
    "n_estimators": 100,
    "max_depth": 3,
    "learning_rate": 0.1,
    "colsample": 1,
    "l2": 0,
}
_NETWORK = {"hidden_layer_sizes": (16,), "solver": "lbfgs", "max_iter": 100, "alpha": 1.0}
_BAGGING = _algorithm("Bagged trees", _Bagging(n_estimators=50, max_depth=12, min_samples_leaf=3))
_SCALED_NETWORK = TransformedTargetRegressor(MLPRegressor(**_NETWORK), transformer=StandardScaler())

CLASSIFIERS = {
    "logistic_regression": _algorithm(
        "Logistic regression", LogisticRegression(solver="newton-cholesky")
    ),
    "svm": replace(ALGORITHMS["svm"], estimator=SVC(gamma="auto")),
    "gradient_boosting": _algorithm("Gradient boosting", _Boosting(**_BOOSTING)),
    "bagged_trees": _BAGGING,
    "neural_network": _algorithm("Neural network", MLPClassifier(**_NETWORK), 20_000),
}
REGRESSORS = {
    "linear_regression": _algorithm("Linear regression", LinearRegression()),
    "ridge_regression": _algorithm("Ridge regression", Ridge()),
    "gradient_boosting": _algorithm("Gradient boosting", _BoostedCounts(**_BOOSTING)),
    "bagged_trees": _BAGGING,
    "neural_network": _algorithm("Neural network", _SCALED_NETWORK, 20_000),
}


@dataclass(frozen=True)
class Fitted:
    predict: Callable[[Floats], Floats]
    importance: Floats | None = None  # each feature's share of the fall in impurity


def fit(algorithm: Algorithm, x: Floats, y: Floats, seed: int) -> Fitted:
    """Fit on standardised features. No prediction is negative."""
    rows = at_most((y > 0).astype(np.int64), algorithm.most_rows, seed)
    if not np.ptp(y[rows]):
        return Fitted(lambda new: np.full(len(new), y[rows[0]]), np.zeros(x.shape[1]))
    design = Design.fit(np.zeros(x.shape[1], dtype=np.int64), x, "standard")
    with fixed_budget():
        model = algorithm.build({}, len(rows), seed).fit(design.transform(x[rows]), y[rows])
    booster = getattr(model, "booster_", None)

    def predict(new: Floats) -> Floats:
        z = design.transform(new)
        if algorithm.platt:
            return np.asarray(expit(algorithm.adapter.score(model, z)))
        if booster:
            return np.asarray(booster.predict(z, num_threads=1).clip(0))
        is_classifier = hasattr(model, "predict_proba")
        return algorithm.adapter.risk(model, z) if is_classifier else model.predict(z).clip(0)

    gain = booster and booster.feature_importance("gain")
    return Fitted(predict, None if gain is None else gain / (gain.sum() or 1))
