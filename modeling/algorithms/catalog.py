"""The built-in algorithms with their grids, and users' own."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from sklearn.ensemble import AdaBoostClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from cohortwise.common.errors import CohortwiseError, did_you_mean
from cohortwise.modeling.algorithms import survival
from cohortwise.modeling.algorithms.adapters import (
    Adapter,
    adapter_for,
    average,
    boosters,
    hazards,
    linear,
    scikit_learn,
    splines,
)
from cohortwise.modeling.algorithms.average import Averaged
from cohortwise.modeling.algorithms.base import Algorithm
from cohortwise.modeling.algorithms.boosters import CatBoost, LightGBM, RandomForest, XGBoost
from cohortwise.modeling.algorithms.splines import SplineLogistic
from cohortwise.modeling.privacy.limit import LEAST_LEAF
from cohortwise.modeling.settings.section import plain_word
from cohortwise.modeling.settings.study import Effort, Study


def _boosted(
    name: str, label: str, estimator: Any, depths: list[int], cost: float, rate: float = 0.03
) -> Algorithm:
    return Algorithm(
        name,
        label,
        estimator,
        adapter_for(estimator),
        grid={
            "n_estimators": [50, 100, 200, 400, 800],
            "max_depth": depths,
            "learning_rate": [rate],
        },
        quick_grid={"n_estimators": [40, 100], "max_depth": depths[:1], "learning_rate": [0.1]},
        scaled=False,
        cost=cost,
    )


_BUILT_IN = (
    Algorithm(
        "logistic",
        "Logistic regression",
        LogisticRegression(solver="lbfgs", max_iter=1000),
        linear.Logistic(),
        grid={"C": [0.003, 0.01, 0.03, 0.1, 1, 10]},
        quick_grid={"C": [0.01, 0.1, 1]},
        cost=0.3,
    ),
    Algorithm(
        "spline_logistic",
        "Logistic regression with splines",
        SplineLogistic(),
        splines.Splines(),
        grid={"C": [0.003, 0.01, 0.03, 0.1, 0.3]},
        quick_grid={"C": [0.01, 0.1]},
        scaled=False,
    ),
    Algorithm(
        "decision_tree",
        "Decision tree",
        DecisionTreeClassifier(min_samples_leaf=2 * LEAST_LEAF),
        scikit_learn.DecisionTree(),
        grid={"max_depth": [3, 4, 5, 7]},
        quick_grid={"max_depth": [3, 5]},
        scaled=False,
        cost=0.2,
    ),
    Algorithm(
        "random_forest",
        "Random forest",
        RandomForest(),
        boosters.RandomForest(),
        grid={"n_estimators": [300], "max_depth": [5, 10]},
        quick_grid={"n_estimators": [100], "max_depth": [8]},
        scaled=False,
        cost=2,
    ),
    # Friedman's stochastic gradient boosting: a sample for each tree, and no penalty.
    _boosted("gradient_boosting", "Gradient boosting", LightGBM(subsample=0.5, l2=0), [3, 2], 1.5),
    Algorithm(
        "adaboost",
        "AdaBoost",
        AdaBoostClassifier(DecisionTreeClassifier(max_depth=1, min_samples_leaf=LEAST_LEAF)),
        scikit_learn.AdaBoost(),
        grid={"n_estimators": [50, 100, 150], "learning_rate": [0.5]},
        quick_grid={"n_estimators": [30], "learning_rate": [1.0]},
        scaled=False,
        platt=True,
        most_rows=20_000,
        cost=3,
    ),
    Algorithm(
        "svm",
        "Support vector machine",
        SVC(),
        scikit_learn.SupportVectors(),
        grid={"C": [0.3, 3], "gamma": ["scale", 0.01]},
        quick_grid={"C": [1]},
        platt=True,
        most_rows=5_000,
        cost=4,
    ),
    Algorithm(
        "knn",
        "k-nearest neighbours",
        KNeighborsClassifier(algorithm="brute"),
        scikit_learn.Neighbours(),
        grid={"n_neighbors": [15, 31, 63, 127]},
        quick_grid={"n_neighbors": [15, 63]},
        most_rows=20_000,
        cost=0.4,
    ),
    Algorithm(
        "neural_network",
        "Neural network",
        MLPClassifier(alpha=1.0, learning_rate_init=0.005),
        scikit_learn.NeuralNetwork(),
        grid={"hidden_layer_sizes": [[32], [64, 32]], "alpha": [0.3, 3]},
        quick_grid={"hidden_layer_sizes": [[32]]},
        cost=2,
    ),
    _boosted("xgboost", "XGBoost", XGBoost(subsample=0.7, l2=10), [2, 4], 2.5),
    _boosted("lightgbm", "LightGBM", LightGBM(subsample=0.7, l2=10), [3, 5], 2),
    _boosted("catboost", "CatBoost", CatBoost(subsample=0.7, l2=10), [4], 3, rate=0.06),
)
ALGORITHMS = {algorithm.name: algorithm for algorithm in _BUILT_IN}

# The penalty is too slight to move an estimate, but keeps separated or collinear terms finite.
_PLAIN = {"solver": "newton-cholesky", "tol": 1e-8, "C": 1e4, "max_iter": 100}
PLAIN_LOGISTIC = replace(
    ALGORITHMS["logistic"],
    estimator=ALGORITHMS["logistic"].build(_PLAIN, rows=0, seed=0),
    grid={},
    quick_grid={},
)

PLAIN_COX = Algorithm("cox", "Cox regression", survival.Cox(), hazards.Cox(), cost=0.3)


def _timed(name: str, kind: Any, adapter: Adapter) -> Algorithm:
    """The same settings and grid, for a time to an event."""
    like = ALGORITHMS[name]
    return replace(like, estimator=kind(**like.estimator.get_params()), adapter=adapter)


_FOR_A_TIME = (
    PLAIN_COX,
    replace(
        PLAIN_COX,
        name="penalised_cox",
        label="Penalised Cox regression",
        grid={"C": [0.001, 0.003, 0.01, 0.03, 0.1, 1]},
        quick_grid=ALGORITHMS["logistic"].quick_grid,
    ),
    replace(
        _timed("spline_logistic", survival.SplineCox, hazards.SplineCox()),
        name="spline_cox",
        label="Cox regression with splines",
    ),
    _timed("xgboost", survival.CoxXGBoost, hazards.XGBoost()),
    _timed("lightgbm", survival.CoxLightGBM, hazards.LightGBM()),
    _timed("catboost", survival.CoxCatBoost, hazards.CatBoost()),
)
SURVIVAL_ALGORITHMS = {algorithm.name: algorithm for algorithm in _FOR_A_TIME}
AVERAGE, AVERAGE_LABEL = "average", "An average of models"
# Those whose exact SHAP values are on the link's scale, so that the average has exact ones too.
_AVERAGED = {"logistic", "spline_logistic", "gradient_boosting", *SURVIVAL_ALGORITHMS}
_STRAIGHT = {"logistic", "cox", "penalised_cox"}


def averaged_in(names: Iterable[str]) -> list[str]:
    """Straight lines add nothing to splines, which contain them."""
    able = [name for name in names if name in _AVERAGED]
    has_splines = any(name.startswith("spline_") for name in able)
    return [name for name in able if not (has_splines and name in _STRAIGHT)]


def plain_regression(study: Study) -> Algorithm:
    return PLAIN_COX if study.data.time else PLAIN_LOGISTIC


def algorithms_of(
    study: Study, effort: Effort, classifiers: Mapping[str, Any] | None = None
) -> dict[str, Algorithm]:
    """Every algorithm that the study can name, each with the grid that it will search."""
    own = own_algorithms(classifiers)
    is_timed = bool(study.data.time)
    known = (SURVIVAL_ALGORITHMS if is_timed else ALGORITHMS) | {
        name: each
        for name, each in own.items()
        if isinstance(each.adapter, hazards.Hazards) == is_timed
    }
    comparison = study.comparison
    known = {
        name: replace(algorithm, grid=_grid(algorithm, comparison.grids.get(name), effort))
        for name, algorithm in known.items()
    }
    if AVERAGE in comparison.algorithms:
        known[AVERAGE] = _average(study, known)
    for name in (*comparison.algorithms, *comparison.grids, *study.selection.shap_algorithms):
        if name in {*ALGORITHMS, *SURVIVAL_ALGORITHMS, *own} - known.keys():
            fault = (
                "has no form for a time to an event" if is_timed else "needs --time and --horizon"
            )
            raise CohortwiseError(
                f"The algorithm {name} {fault}. For this outcome, choose among {', '.join(known)}."
            )
        if name not in known:
            raise CohortwiseError(
                f"The study names the algorithm {name}, which is not one of {', '.join(known)}."
                + did_you_mean(name, known)
            )
    if comparison.final not in (None, *comparison.algorithms):
        raise CohortwiseError(
            f"The study's final algorithm, {comparison.final}, is not among those that it compares "
            f"({', '.join(comparison.algorithms)}). Add it to them, or choose one of them."
        )
    return known


def _average(study: Study, known: Mapping[str, Algorithm]) -> Algorithm:
    able = [name for name in known if name in _AVERAGED]
    members = tuple(
        known[name] for name in averaged_in(study.comparison.algorithms) if name in able
    )
    if len(members) < 2:
        raise CohortwiseError(
            f"The average needs two or more of {', '.join(able)} among the study's algorithms. "
            "A regression counts once, with splines or without."
        )
    if AVERAGE in (*study.comparison.grids, *study.selection.shap_algorithms):
        raise CohortwiseError(
            "The average has no grid of its own, and cannot guide selection. Name its members."
        )
    return Averaged(
        AVERAGE,
        AVERAGE_LABEL,
        None,
        average.Average(),
        scaled=False,
        members=members,
        scaling=study.cleaning.scaling,
    )


def own_algorithms(classifiers: Mapping[str, Any] | None) -> dict[str, Algorithm]:
    """By what a study file calls each: an `Algorithm`'s name if it has one, or else its key."""
    found: dict[str, Algorithm] = {}
    for key, each in (classifiers or {}).items():
        own = _own((each.name if isinstance(each, Algorithm) else "") or key, each)
        if found.setdefault(own.name, own) is not own:
            raise CohortwiseError(f"Two of your classifiers are called {own.name}. Rename one.")
    return found


def _own(label: str, estimator: Any) -> Algorithm:
    if plain_word(label) in {*ALGORITHMS, *SURVIVAL_ALGORITHMS, AVERAGE}:
        raise CohortwiseError(
            f"{label} is a built-in algorithm. Give your classifier another name."
        )
    if isinstance(estimator, Algorithm):
        return replace(estimator, name=plain_word(label))
    gives_risks = hasattr(estimator, "predict_proba")
    if not hasattr(estimator, "get_params") or not (
        gives_risks or hasattr(estimator, "decision_function")
    ):
        raise CohortwiseError(
            f"{label} is not a scikit-learn classifier with predict_proba or decision_function."
        )
    return Algorithm(
        plain_word(label), label, estimator, adapter_for(estimator), platt=not gives_risks
    )


def _grid(
    algorithm: Algorithm, given: Mapping[str, Sequence[Any]] | None, effort: Effort
) -> Mapping[str, Sequence[Any]]:
    if given is None:
        return algorithm.quick_grid if effort == "quick" else algorithm.grid
    settings = {
        name.casefold(): name for name in (*algorithm.estimator.get_params(), *algorithm.grid)
    }
    for name, values in given.items():
        if name.casefold() not in settings:
            raise CohortwiseError(
                f"The grid of {algorithm.name} sets {name}, which is not one of its settings "
                f"({', '.join(settings.values())}).{did_you_mean(name, settings.values())}"
            )
        if not values:
            raise CohortwiseError(f"The grid of {algorithm.name} gives {name} no value to try.")
        if name.casefold().endswith("min_samples_leaf") and not all(
            isinstance(value, int) and value >= LEAST_LEAF for value in values
        ):
            raise CohortwiseError(
                f"The grid of {algorithm.name} must keep {name} at {LEAST_LEAF} or more, so that "
                "no leaf of a shared model describes fewer patients."
            )
    most = 2 if effort == "quick" else None
    return {settings[name.casefold()]: values[:most] for name, values in given.items()}
