"""No leaf of a fitted tree stands for fewer than `LEAST_LEAF` patients, so trees can be shared."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray

LEAST_LEAF = 5


def catboost_json(model: Any) -> dict[str, Any]:
    with TemporaryDirectory() as folder:
        file = Path(folder, "model.json")
        model.save_model(str(file), format="json")
        return dict(json.loads(file.read_text(encoding="utf-8")))


def merge_small_leaves(model: Any, least: int = LEAST_LEAF) -> None:
    """Undo, in a fitted CatBoost model, each split that sets too few patients apart.

    CatBoost's symmetric trees have no setting for this. Both sides of such a split get the same
    leaves and weights, so that it changes neither a risk nor a SHAP value.
    """
    dump = catboost_json(model)
    for tree in dump["oblivious_trees"]:
        values, weights = _merged(
            np.array(tree["leaf_values"]), np.array(tree["leaf_weights"]), least
        )
        tree["leaf_values"], tree["leaf_weights"] = values.tolist(), weights.tolist()
    with TemporaryDirectory() as folder:
        file = Path(folder, "model.json")
        file.write_text(json.dumps(dump), encoding="utf-8")
        model.load_model(str(file), format="json")


def _merged(
    values: NDArray[np.float64], weights: NDArray[np.float64], least: int
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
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
