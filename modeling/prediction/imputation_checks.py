"""How far imputing moved each column's distribution.

A completed column contains the observed one, so no test between them would be valid.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import ks_2samp

from cohortwise.modeling.arrays import Floats
from cohortwise.modeling.data.inputs import Input
from cohortwise.modeling.prediction.development import ImputationCheck

_COLUMNS = ["missing_share", "distance", "median_bias", "mean_bias", "variance_ratio"]


def check_imputation(
    inputs: Sequence[Input], codes: Floats, completed: Floats
) -> ImputationCheck | None:
    rows = {
        item.name: {"missing_share": gaps.mean()}
        | (_discrete if item.levels else _continuous)(after[~gaps], after)
        for item, gaps, after in zip(inputs, np.isnan(codes).T, completed.T, strict=True)
        if gaps.any()
    }
    if not rows:
        return None
    table = pd.DataFrame.from_dict(rows, orient="index").reindex(columns=_COLUMNS)
    return ImputationCheck(table, float(100 * (1 - table["distance"].mean())))


def _continuous(before: Floats, after: Floats) -> dict[str, Any]:
    return {
        "distance": ks_2samp(before, after, method="asymp").statistic,
        "median_bias": _relative(float(np.median(before)), float(np.median(after))),
        "mean_bias": _relative(before.mean(), after.mean()),
        "variance_ratio": after.var(ddof=1) / before.var(ddof=1),
    }


def _discrete(before: Floats, after: Floats) -> dict[str, Any]:
    counts = np.array([[np.sum(x == level) for level in np.unique(after)] for x in (before, after)])
    shares = counts / counts.sum(axis=1, keepdims=True)
    return {"distance": np.abs(shares[0] - shares[1]).sum() / 2}


def _relative(before: float, after: float) -> float:
    if before == after:
        return 0.0
    return (after - before) / abs(before) if before else np.nan
