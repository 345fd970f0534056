"""Random forests in LightGBM's forest mode, for imputing, for Boruta and as a classifier."""

import re
from collections.abc import Sequence
from typing import Any

from cohortwise.modeling.arrays import Floats

ONE_THREAD: dict[str, Any] = {
    "num_threads": 1,
    "deterministic": True,
    "force_col_wise": True,
    "feature_pre_filter": False,
    "metric": "none",
    "verbose": -1,
}
_BAG = 0.632  # the share of rows in a bootstrap sample
_MOST_ROWS_PER_TREE = 10_000
_FEWEST_COLUMNS_PER_TREE = 12


def grow_forest(
    x: Floats,
    target: Floats,
    *,
    trees: int,
    depth: int,
    tried: float,
    leaf: int,
    seed: int,
    leaves: int = 128,
    bins: int = 63,
    categorical: Sequence[int] = (),
    random_cuts: bool = False,
) -> Any:
    """Squared error on a 0/1 target is Gini impurity. `tried` is the share of columns per split.

    LightGBM builds histograms of every column that a tree may use, so part of the sampling of
    columns is done once per tree, which costs far less.
    """
    import lightgbm  # slow to import, and most saved models have no need of it

    per_tree = min(1.0, max(tried**0.5, _FEWEST_COLUMNS_PER_TREE / x.shape[1]))
    settings = ONE_THREAD | {
        "boosting": "rf",
        "objective": "l2",
        "bagging_freq": 1,
        "bagging_fraction": min(_BAG, _MOST_ROWS_PER_TREE / len(x)),
        "feature_fraction": per_tree,
        "feature_fraction_bynode": tried / per_tree,
        "max_depth": depth,
        "num_leaves": min(2**depth, leaves),
        "min_data_in_leaf": leaf,
        "max_bin": bins,
        "extra_trees": random_cuts,
        "seed": seed,
    }
    rows = lightgbm.Dataset(x, target, categorical_feature=list(categorical))
    return lightgbm.train(settings, rows, trees, keep_training_booster=True)


def without_extremes(lightgbm_text: str) -> str:
    """A model without its record of each column's least and greatest value, which no risk uses."""
    return re.sub(
        r"(?m)^feature_infos=.*$",
        lambda line: re.sub(r"\[[^\]]*\]", "[0:1]", line[0]),
        lightgbm_text,
    )
