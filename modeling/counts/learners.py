"""The paper's five classifiers and five regressors. It tunes none, so their settings are fixed."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import lightgbm
import numpy as np
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.svm import SVC

from cohortwise.modeling.algorithms.forests import ONE_THREAD, grow_forest
from cohortwise.modeling.algorithms.scoring import decision_values, risk_of
from cohortwise.modeling.arrays import Floats

SVM_MOST_ROWS = 4000
NETWORK_MOST_ROWS = 20_000

_LEAF = 3
_NETWORK = {"hidden_layer_sizes": (16,), "solver": "lbfgs", "max_iter": 100}


@dataclass(frozen=True)
class Fitted:
    predict: Callable[[Floats], Floats]
    importance: Floats | None = None  # each feature's share of the fall in impurity


Learner = Callable[[Floats, Floats, int], Fitted]


def _boosting(objective: str, x: Floats, y: Floats, seed: int) -> Fitted:
    settings = ONE_THREAD | {
        "objective": objective,
        "learning_rate": 0.1,
        "max_depth": 3,
        "num_leaves": 8,
        "min_data_in_leaf": _LEAF,
        "max_bin": 63,
        "seed": seed,
    }
    return _trees(lightgbm.train(settings, lightgbm.Dataset(x, y), 100, keep_training_booster=True))


def _bagging(x: Floats, y: Floats, seed: int) -> Fitted:
    return _trees(grow_forest(x, y, trees=50, depth=12, tried=1, leaf=_LEAF, seed=seed, leaves=64))


def _trees(booster: lightgbm.Booster) -> Fitted:
    gain = booster.feature_importance("gain")
    return Fitted(
        lambda rows: np.asarray(booster.predict(rows, num_threads=1)), gain / (gain.sum() or 1)
    )


def _at_most(rows: int, x: Floats, y: Floats, seed: int) -> tuple[Floats, Floats]:
    """An even sample along the sorted outcome, so that a rare class stays in it."""
    if len(y) <= rows:
        return x, y
    order = np.lexsort((np.random.default_rng(seed).random(len(y)), y))
    chosen = order[np.linspace(0, len(y) - 1, rows).astype(int)]
    return x[chosen], y[chosen]


def _logistic(x: Floats, y: Floats, seed: int) -> Fitted:
    model = LogisticRegression(solver="newton-cholesky").fit(x, y)
    return Fitted(partial(risk_of, model))


def _svm(x: Floats, y: Floats, seed: int) -> Fitted:
    model = SVC(gamma="auto").fit(*_at_most(SVM_MOST_ROWS, x, y, seed))
    return Fitted(lambda rows: expit(decision_values(model, rows)))


def _network_classifier(x: Floats, y: Floats, seed: int) -> Fitted:
    model = MLPClassifier(alpha=1.0, random_state=seed, **_NETWORK)
    model.fit(*_at_most(NETWORK_MOST_ROWS, x, y, seed))
    return Fitted(partial(risk_of, model))


def _network_regressor(x: Floats, y: Floats, seed: int) -> Fitted:
    centre, spread = y.mean(), y.std()
    model = MLPRegressor(alpha=1.0, random_state=seed, **_NETWORK)
    model.fit(*_at_most(NETWORK_MOST_ROWS, x, (y - centre) / spread, seed))
    return Fitted(lambda rows: centre + spread * model.predict(rows))


CLASSIFIERS: dict[str, Learner] = {
    "logistic_regression": _logistic,
    "svm": _svm,
    "gradient_boosting": partial(_boosting, "binary"),
    "bagged_trees": _bagging,
    "neural_network": _network_classifier,
}
REGRESSORS: dict[str, Learner] = {
    "linear_regression": lambda x, y, seed: Fitted(LinearRegression().fit(x, y).predict),
    "ridge_regression": lambda x, y, seed: Fitted(Ridge().fit(x, y).predict),
    "gradient_boosting": partial(_boosting, "regression"),
    "bagged_trees": _bagging,
    "neural_network": _network_regressor,
}


def fit(learner: Learner, x: Floats, y: Floats, seed: int) -> Fitted:
    """Fit on standardised features. No prediction is negative."""
    if y.min() == y.max():
        return Fitted(lambda rows: np.full(len(rows), y[0]), np.zeros(x.shape[1]))
    centre, spread = x.mean(axis=0), np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), 1)
    with warnings.catch_warnings():
        # The networks' limit on iterations is meant: it is their early stopping.
        warnings.simplefilter("ignore", ConvergenceWarning)
        fitted = learner((x - centre) / spread, y, seed)
    return Fitted(
        lambda rows: np.maximum(fitted.predict((rows - centre) / spread), 0), fitted.importance
    )
