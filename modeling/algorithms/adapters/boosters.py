"""The adapters for LightGBM, XGBoost and CatBoost, which keep each library's own format."""

import json
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from scipy.special import logit

from cohortwise.modeling.algorithms.adapters.base import Adapter, Method, ShapValues
from cohortwise.modeling.algorithms.adapters.trees import (
    TREE_STEPS,
    Ensemble,
    Leaf,
    Node,
    Scale,
    Split,
    boundary_of_32_bits,
)
from cohortwise.modeling.algorithms.forests import without_extremes
from cohortwise.modeling.arrays import Floats
from cohortwise.modeling.data.inputs import Design
from cohortwise.modeling.data.outcomes import Outcome


class _Booster(Adapter):
    """Its name is that of its class in `algorithms.boosters`."""

    name, holds_rows, staged = "", False, "n_estimators"
    scale: Scale = "log-odds"

    def knows(self, estimator: Any) -> bool:
        kind = type(estimator)
        return kind.__module__.startswith("cohortwise.") and kind.__name__ == self.name

    def stages(
        self, fit: Any, fitted: Floats, y: Outcome, x: Floats, values: Sequence[int]
    ) -> list[Floats]:
        return [fit.risk(x, trees) for trees in values]

    def shap_method(self, fit: Any) -> Method:
        return "tree"

    def to_send(self, fit: Any, design: Design) -> Any:
        return fit

    def _with_base(self, contributions: Any) -> ShapValues:
        found = np.asarray(contributions, dtype=float)
        return ShapValues(found[:, :-1], float(found[0, -1]), self.scale)

    def _around(self, booster: Any) -> Any:
        from cohortwise.modeling.algorithms import boosters

        fit = getattr(boosters, self.name)()
        fit.booster_ = booster
        return fit


class LightGBM(_Booster):
    name, suffix = "LightGBM", "txt"

    def trees(self, fit: Any) -> Ensemble:
        weight = 1 / self._averaged(fit)

        def read(node: dict[str, Any]) -> Node:
            if "split_feature" not in node:
                return Leaf(weight * node["leaf_value"], node["leaf_count"], node["leaf_count"])
            children = read(node["left_child"]), read(node["right_child"])
            return Split(node["split_feature"], node["threshold"], *children)

        trees = fit.booster_.dump_model()["tree_info"]
        return Ensemble([read(tree["tree_structure"]) for tree in trees], self.scale)

    def shap(self, fit: Any, rows: Floats, background: Floats) -> ShapValues:
        found = fit.booster_.predict(rows, pred_contrib=True, num_threads=1)
        return self._with_base(found / self._averaged(fit))

    def save(self, fit: Any) -> bytes:
        return str(fit.booster_.model_to_string()).encode()

    def load(self, stored: bytes) -> Any:
        import lightgbm

        return self._around(lightgbm.Booster(model_str=stored.decode()))

    def to_send(self, fit: Any, design: Design) -> Any:
        return self.load(without_extremes(fit.booster_.model_to_string()).encode())

    def _averaged(self, fit: Any) -> int:
        """What the sum of the trees is divided by."""
        return 1


class RandomForest(LightGBM):
    name, scale = "RandomForest", "probability"

    def shap_cost(self, fit: Any, columns: int) -> float:
        return float(fit.n_estimators * min(2**fit.max_depth, 128) * fit.max_depth**2 / TREE_STEPS)

    def _averaged(self, fit: Any) -> int:
        return int(fit.booster_.num_trees())


class XGBoost(_Booster):
    name, suffix = "XGBoost", "ubj"

    def trees(self, fit: Any) -> Ensemble:
        learner = json.loads(fit.booster_.save_raw("json"))["learner"]

        def read(tree: dict[str, Any], at: int) -> Node:
            number = float(np.float32(tree["split_conditions"][at]))
            if tree["left_children"][at] < 0:
                hessian = tree["sum_hessian"][at]
                return Leaf(number, hessian, 4 * hessian)  # a row's hessian is at most 1/4
            children = (read(tree, tree[side][at]) for side in ("left_children", "right_children"))
            boundary = boundary_of_32_bits(number, inclusive=False)
            return Split(tree["split_indices"][at], boundary, *children)

        trees = [read(tree, 0) for tree in learner["gradient_booster"]["model"]["trees"]]
        base_risk = float(learner["learner_model_param"]["base_score"].strip("[]"))
        return Ensemble(trees, intercept=float(logit(base_risk)), adds_in_32_bits=True)

    def shap(self, fit: Any, rows: Floats, background: Floats) -> ShapValues:
        from xgboost import DMatrix

        return self._with_base(fit.booster_.predict(DMatrix(rows, nthread=1), pred_contribs=True))

    def save(self, fit: Any) -> bytes:
        return bytes(fit.booster_.save_raw("ubj"))

    def load(self, stored: bytes) -> Any:
        import xgboost

        return self._around(xgboost.Booster({"nthread": 1}, model_file=bytearray(stored)))


class CatBoost(_Booster):
    name, suffix = "CatBoost", "cbm"

    def finish(self, fit: Any) -> None:
        """Undo each split that sets too few patients apart, which no setting of CatBoost forbids.

        Both sides get the same leaves and weights, so the split changes no risk or SHAP value.
        """
        dump = json.loads(self._saved(fit, "json"))
        for tree in dump["oblivious_trees"]:
            leaves = np.array(tree["leaf_values"]), np.array(tree["leaf_weights"])
            values, weights = _merged(*leaves, fit.min_samples_leaf)
            tree["leaf_values"], tree["leaf_weights"] = values.tolist(), weights.tolist()
        with TemporaryDirectory() as folder:
            Path(folder, "model").write_text(json.dumps(dump), encoding="utf-8")
            fit.booster_.load_model(f"{folder}/model", format="json")

    def trees(self, fit: Any) -> Ensemble:
        dump = json.loads(self._saved(fit, "json"))
        scale, (bias,) = dump["scale_and_bias"]

        def read(splits: list[dict[str, Any]], values: list[float], weights: list[float]) -> Node:
            if not splits:
                return Leaf(scale * values[0], weights[0], weights[0])
            *lower, top = splits
            half = len(values) // 2
            if values[:half] == values[half:] and weights[:half] == weights[half:]:  # merged
                return read(lower, values[:half], [2 * weight for weight in weights[:half]])
            left = read(lower, values[:half], weights[:half])
            right = read(lower, values[half:], weights[half:])
            boundary = boundary_of_32_bits(float(np.float32(top["border"])))
            return Split(top["float_feature_index"], boundary, left, right)

        trees = [
            read(tree["splits"] or [], tree["leaf_values"], tree["leaf_weights"])
            for tree in dump["oblivious_trees"]
        ]
        return Ensemble(trees, intercept=bias)

    def shap(self, fit: Any, rows: Floats, background: Floats) -> ShapValues:
        from catboost import Pool

        found = fit.booster_.get_feature_importance(Pool(rows), type="ShapValues", thread_count=1)
        return self._with_base(found)

    def save(self, fit: Any) -> bytes:
        return self._saved(fit, "cbm")

    def load(self, stored: bytes) -> Any:
        import catboost

        return self._around(catboost.CatBoost().load_model(blob=stored))

    def _saved(self, fit: Any, form: str) -> bytes:
        with TemporaryDirectory() as folder:
            fit.booster_.save_model(f"{folder}/model", format=form)
            return Path(folder, "model").read_bytes()


def _merged(values: Floats, weights: Floats, least: int) -> tuple[Floats, Floats]:
    """A subtree's leaves, of which the first half lie on one side of its top split."""
    if weights.min() >= least or len(values) == 1:
        return values, weights
    values, weights = values.reshape(2, -1), weights.reshape(2, -1)
    if weights.sum(axis=1).min() >= least:
        left, right = _merged(values[0], weights[0], least), _merged(values[1], weights[1], least)
        return np.concatenate([left[0], right[0]]), np.concatenate([left[1], right[1]])
    together = weights.sum(axis=0)
    means = (values * weights).sum(axis=0) / np.where(together > 0, together, 1)
    means, together = _merged(means, together, least)
    return np.tile(means, 2), np.tile(together / 2, 2)
