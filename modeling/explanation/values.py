"""SHAP values of a fitted classifier. Each row's values and the base add up to its prediction."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from cohortwise.modeling.algorithms.scoring import risk_of, without_platt
from cohortwise.modeling.arrays import Floats

Scale = Literal["log-odds", "probability"]
Method = Literal["linear", "tree", "permutation"]

BACKGROUND_ROWS = 32

# Classes are known by name, so that no library is imported to learn that a model is not its own.
_BOOSTERS = ("RandomForest", "LightGBM", "XGBoost", "CatBoost")
_SKLEARN_TREES = (
    "DecisionTreeClassifier",
    "RandomForestClassifier",
    "ExtraTreesClassifier",
    "GradientBoostingClassifier",
)
_CELLS_AT_ONCE = 2_000_000
_TREE_STEPS = 10_000  # of TreeSHAP, in the time of one prediction by a slow model


@dataclass(frozen=True)
class ShapValues:
    values: Floats
    base: float
    scale: Scale
    method: Method


@dataclass(frozen=True)
class SklearnTrees:
    """The output is `intercept` plus one leaf's value from each tree. `values` and `covers` have,
    for each tree, a number for every node."""

    trees: list[Any]
    values: list[Floats]
    covers: list[Floats]
    scale: Scale
    intercept: float


def shap_values(estimator: Any, rows: ArrayLike, background: ArrayLike) -> ShapValues:
    """Explain `rows`, given as the estimator takes them. `background` is its training rows.

    - Logistic regression: exact, coefficient times distance from the background's mean.
    - Trees: exact, path-dependent TreeSHAP, which needs no background.
    - Anything else: sampled orders of the columns, against `BACKGROUND_ROWS` of the background.
    """
    matrix, reference = np.asarray(rows, dtype=float), np.asarray(background, dtype=float)
    method = method_for(estimator)
    if method == "linear":
        centre, weights = reference.mean(axis=0), estimator.coef_[0]
        base = float(estimator.intercept_[0] + centre @ weights)
        return ShapValues((matrix - centre) * weights, base, "log-odds", method)
    if type(estimator).__name__ in _BOOSTERS:
        return _of_booster(estimator, matrix)
    if trees := sklearn_trees(estimator):
        return _of_sklearn_trees(trees, matrix)
    return _by_permutation(estimator, matrix, reference)


def method_for(estimator: Any) -> Method:
    name = type(estimator).__name__
    if name in ("LogisticRegression", "LinearClassifier"):
        return "linear"
    trees = name in (*_BOOSTERS, *_SKLEARN_TREES) or _adaboost_in(estimator)
    return "tree" if trees else "permutation"


def cost_per_row(estimator: Any, columns: int) -> float:
    """Roughly how many predictions of a slow model it costs to explain one patient."""
    method, name = method_for(estimator), type(estimator).__name__
    if method == "permutation":
        return float(BACKGROUND_ROWS * columns)
    if name == "RandomForest":
        leaves = min(2**estimator.max_depth, 128)
        return float(estimator.n_estimators * leaves * estimator.max_depth**2 / _TREE_STEPS)
    if name in _SKLEARN_TREES:
        steps = sum(tree.n_leaves * tree.max_depth**2 for tree in _trees(estimator))
        return float(steps / _TREE_STEPS)
    return 0.0


def _of_booster(estimator: Any, rows: Floats) -> ShapValues:
    name, booster = type(estimator).__name__, estimator.booster_
    if name == "CatBoost":
        from catboost import Pool

        found = booster.get_feature_importance(Pool(rows), type="ShapValues", thread_count=1)
    elif name == "XGBoost":
        from xgboost import DMatrix

        found = booster.predict(DMatrix(rows, nthread=1), pred_contribs=True)
    else:
        found = booster.predict(rows, pred_contrib=True, num_threads=1)
    found = np.asarray(found, dtype=float)
    if name == "RandomForest":  # its trees are averaged, not added
        return ShapValues(
            found[:, :-1] / booster.num_trees(),
            float(found[0, -1] / booster.num_trees()),
            "probability",
            "tree",
        )
    return ShapValues(found[:, :-1], float(found[0, -1]), "log-odds", "tree")


def _adaboost_in(estimator: Any) -> tuple[Any, float, float] | None:
    """AdaBoost on trees, with the slope and intercept that take its vote to log odds."""
    estimator, slope, intercept = without_platt(estimator)
    is_adaboost = type(estimator).__name__ == "AdaBoostClassifier"
    if is_adaboost and hasattr(estimator.estimators_[0], "tree_"):
        return estimator, slope, intercept
    return None


def _trees(estimator: Any) -> list[Any]:
    members: Any = getattr(estimator, "estimators_", [estimator])
    return [member.tree_ for member in (members[:, 0] if hasattr(members, "shape") else members)]


def sklearn_trees(estimator: Any) -> SklearnTrees | None:
    """A scikit-learn classifier as a plain sum of trees, if it is one."""
    if boosted := _adaboost_in(estimator):
        # SAMME's log odds are a weighted vote. Its patients are reweighted for each tree, so
        # their plain counts are the covers.
        estimator, slope, intercept = boosted
        trees, weights = _trees(estimator), estimator.estimator_weights_
        votes = [np.where(tree.value[:, 0].argmax(axis=1) == 1, 1, -1) for tree in trees]
        says = 2 * slope * weights[: len(trees)] / weights.sum()
        values = [say * vote for say, vote in zip(says, votes, strict=True)]
        counts = [tree.n_node_samples for tree in trees]
        return SklearnTrees(trees, values, counts, "log-odds", float(intercept))
    if (name := type(estimator).__name__) not in _SKLEARN_TREES:
        return None
    trees = _trees(estimator)
    covers = [tree.weighted_n_node_samples for tree in trees]
    if name != "GradientBoostingClassifier":
        rates = [tree.value[:, 0, 1] / len(trees) for tree in trees]
        return SklearnTrees(trees, rates, covers, "probability", 0.0)
    values = [tree.value[:, 0, 0] * estimator.learning_rate for tree in trees]
    origin = np.zeros((1, estimator.n_features_in_), dtype=np.float32)
    there = sum(value[tree.apply(origin)[0]] for tree, value in zip(trees, values, strict=True))
    prior = float(estimator.decision_function(origin)[0] - there)
    return SklearnTrees(trees, values, covers, "log-odds", prior)


def _of_sklearn_trees(model: SklearnTrees, rows: Floats) -> ShapValues:
    from shap import TreeExplainer  # slow to import

    described = [
        {
            "children_left": tree.children_left,
            "children_right": tree.children_right,
            "children_default": np.where(
                tree.missing_go_to_left, tree.children_left, tree.children_right
            ),
            "features": tree.feature,
            "thresholds": tree.threshold,
            "values": np.array(value, dtype=float)[:, None],
            "node_sample_weight": np.array(cover, dtype=float),
        }
        for tree, value, cover in zip(model.trees, model.values, model.covers, strict=True)
    ]
    explainer = TreeExplainer({"trees": described, "input_dtype": np.float32})
    found = explainer.shap_values(rows, check_additivity=False).reshape(rows.shape)
    base = model.intercept + float(np.ravel(explainer.expected_value)[0])
    return ShapValues(found, base, model.scale, "tree")


def _by_permutation(estimator: Any, rows: Floats, background: Floats) -> ShapValues:
    """Turn each background row into the patient a column at a time, and credit each step.

    Every patient gets the same orders, so gets the same answer alone or in a batch.
    """

    risk = partial(risk_of, estimator)
    starts = spread_over(background, estimator)
    n, width = rows.shape
    random = np.random.default_rng(0)
    forward = [random.permutation(width) for _ in range((len(starts) + 1) // 2)]
    orders = [order for each in forward for order in (each, each[::-1])]
    values, start_risks, end_risks = np.zeros(rows.shape), risk(starts), risk(rows)
    for start, start_risk, order in zip(starts, start_risks, orders, strict=False):
        switched = np.argsort(order) <= np.arange(width - 1)[:, None]
        for part in np.array_split(np.arange(n), min(n, 1 + n * width**2 // _CELLS_AT_ONCE)):
            path = np.where(switched, rows[part, None, :], start).reshape(-1, width)
            between = risk(path).reshape(part.size, -1) if width > 1 else np.empty((part.size, 0))
            steps = np.diff(between, prepend=start_risk, append=end_risks[part, None], axis=1)
            values[part[:, None], order] += steps
    return ShapValues(values / len(starts), float(start_risks.mean()), "probability", "permutation")


def spread_over(rows: Floats, estimator: Any) -> Floats:
    """`BACKGROUND_ROWS` rows at even steps of risk, which stand for all better than a draw."""
    if len(rows) <= BACKGROUND_ROWS:
        return rows
    rows = rows[:: 1 + len(rows) // 2000]
    middles = (np.arange(BACKGROUND_ROWS) + 0.5) * len(rows) / BACKGROUND_ROWS
    order = np.argsort(risk_of(estimator, rows), kind="stable")
    return np.asarray(rows[order[middles.astype(int)]])
