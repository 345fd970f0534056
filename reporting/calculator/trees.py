"""Each library's fitted trees, in one plain form whose leaves add up to the prediction."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import logit

from cohortwise.modeling.algorithms.boosters import CatBoost, LightGBM, RandomForest, XGBoost
from cohortwise.modeling.arrays import Floats
from cohortwise.modeling.explanation.values import Scale, SklearnTrees, sklearn_trees
from cohortwise.modeling.privacy.leaves import catboost_json


@dataclass(frozen=True)
class Leaf:
    """`cover` weighs the leaf in SHAP values. It stands for at least `rows` training rows."""

    value: float
    cover: float
    rows: float


@dataclass(frozen=True)
class Split:
    """A value of at most `boundary` goes left."""

    column: int
    boundary: float
    left: "Node"
    right: "Node"


Node = Leaf | Split


@dataclass(frozen=True)
class Ensemble:
    trees: list[Node]
    scale: Scale = "log-odds"
    intercept: float = 0.0
    adds_in_32_bits: bool = False


def ensemble_of(classifier: Any) -> Ensemble | None:
    """None for a classifier that is not made of trees that we can read."""
    match classifier:
        case RandomForest():
            return Ensemble(_lightgbm(classifier.booster_, averaged=True), "probability")
        case LightGBM():
            return Ensemble(_lightgbm(classifier.booster_, averaged=False))
        case XGBoost():
            return _xgboost(classifier.booster_)
        case CatBoost():
            return _catboost(classifier.booster_)
    described = sklearn_trees(classifier)
    return _sklearn(described) if described else None


def leaves_of(node: Node) -> list[Leaf]:
    return [node] if isinstance(node, Leaf) else [*leaves_of(node.left), *leaves_of(node.right)]


def _boundary_of_32_bits(threshold: float, inclusive: bool = True) -> float:
    """Most libraries round a value to 32 bits before they compare it. This is the same test on
    the value itself: halfway from the last 32-bit number that goes left to the next."""
    last = np.float32(threshold)
    if float(last) > threshold or not inclusive:
        last = np.nextafter(last, np.float32(-np.inf))
    return (float(last) + float(np.nextafter(last, np.float32(np.inf)))) / 2


def _lightgbm(booster: Any, averaged: bool) -> list[Node]:
    roots = [tree["tree_structure"] for tree in booster.dump_model()["tree_info"]]
    weight = 1 / len(roots) if averaged else 1

    def read(node: dict[str, Any]) -> Node:
        if "split_feature" not in node:
            return Leaf(weight * node["leaf_value"], node["leaf_count"], node["leaf_count"])
        children = read(node["left_child"]), read(node["right_child"])
        return Split(node["split_feature"], node["threshold"], *children)

    return [read(root) for root in roots]


def _xgboost(booster: Any) -> Ensemble:
    learner = json.loads(booster.save_raw("json"))["learner"]

    def read(tree: dict[str, Any], at: int) -> Node:
        number, hessian = float(np.float32(tree["split_conditions"][at])), tree["sum_hessian"][at]
        if tree["left_children"][at] < 0:
            return Leaf(number, hessian, 4 * hessian)  # a row's hessian is at most 1/4
        children = (read(tree, tree[side][at]) for side in ("left_children", "right_children"))
        boundary = _boundary_of_32_bits(number, inclusive=False)
        return Split(tree["split_indices"][at], boundary, *children)

    trees = [read(tree, 0) for tree in learner["gradient_booster"]["model"]["trees"]]
    base_risk = float(learner["learner_model_param"]["base_score"].strip("[]"))
    return Ensemble(trees, intercept=float(logit(base_risk)), adds_in_32_bits=True)


def _catboost(model: Any) -> Ensemble:
    dump = catboost_json(model)
    scale, (bias,) = dump["scale_and_bias"]

    def read(splits: list[dict[str, Any]], values: list[float], weights: list[float]) -> Node:
        if not splits:
            return Leaf(scale * values[0], weights[0], weights[0])
        *lower, top = splits
        half = len(values) // 2
        if values[:half] == values[half:] and weights[:half] == weights[half:]:  # a merged split
            return read(lower, values[:half], [2 * weight for weight in weights[:half]])
        left = read(lower, values[:half], weights[:half])
        right = read(lower, values[half:], weights[half:])
        boundary = _boundary_of_32_bits(float(np.float32(top["border"])))
        return Split(top["float_feature_index"], boundary, left, right)

    trees = [
        read(tree["splits"] or [], tree["leaf_values"], tree["leaf_weights"])
        for tree in dump["oblivious_trees"]
    ]
    return Ensemble(trees, intercept=bias)


def _sklearn(model: SklearnTrees) -> Ensemble:
    def read(tree: Any, values: Floats, covers: Floats, at: int) -> Node:
        if tree.children_left[at] < 0:
            return Leaf(float(values[at]), float(covers[at]), float(tree.n_node_samples[at]))
        sides = tree.children_left[at], tree.children_right[at]
        boundary = _boundary_of_32_bits(float(tree.threshold[at]))
        return Split(
            int(tree.feature[at]), boundary, *(read(tree, values, covers, s) for s in sides)
        )

    parts = zip(model.trees, model.values, model.covers, strict=True)
    return Ensemble([read(*part, 0) for part in parts], model.scale, model.intercept)
