"""A fitted model as plain numbers for the page's script, with nothing of any one patient."""

from collections.abc import Callable, Sequence
from decimal import ROUND_FLOOR, Context, Decimal
from functools import cache
from itertools import count
from typing import Any

import numpy as np
import pandas as pd

from cohortwise.modeling.algorithms.adapters.trees import Leaf, Node, Scale
from cohortwise.modeling.arrays import Floats
from cohortwise.modeling.data.inputs import Design, levels_of
from cohortwise.modeling.privacy.rounding import significant
from cohortwise.modeling.risk_model import RiskModel
from cohortwise.reporting.wording import decimals_for

_DIGITS_OF_RANGE = 4
_EXACT = Context(prec=400)


def export(
    model: RiskModel, training: pd.DataFrame, others: Sequence[pd.DataFrame], least_rows: int
) -> dict[str, Any] | None:
    """None if the model has no form that can be shared, as when a leaf has under `least_rows`.

    No rounding changes the risk of any patient in `training` or `others`.
    """
    design = model.design
    columns = {"owner": design.owner.tolist(), "category": design.category.tolist()}
    if (coefficients := model.adapter.coefficients(model.classifiers[0])) is not None:
        members = [_linear(design, coefficients, each) for each in model.matrices(training)]
        return columns | link_of("log-odds") | {"members": members}
    ensembles = [each for fit in model.classifiers if (each := model.adapter.trees(fit))]
    if not ensembles or any(each.has_small_leaf(least_rows) for each in ensembles):
        return None
    unscaled = Design.unscaled(levels_of(model.inputs))
    completed = [each for frame in (training, *others) for each in model.completed(frame)]
    seen = unscaled.transform(np.vstack(completed)).T
    rounders = list(map(_rounder, seen, design.center, design.scale))
    members = [
        {
            "intercept": each.intercept,
            "single": each.adds_in_32_bits,
            "trees": [_nested(tree, rounders) for tree in each.trees],
        }
        for each in ensembles
    ]
    return columns | link_of(ensembles[0].scale) | {"members": members}


def link_of(scale: Scale) -> dict[str, Any]:
    """What the scores are, and how `riskOf` in model.js turns them into a risk."""
    return {"scale": scale, "link": {"name": "logit" if scale == "log-odds" else "identity"}}


def _linear(design: Design, coefficients: Floats, training: Floats) -> dict[str, Any]:
    """In clinical units about the mean, which is rounded. Scaling holds exact means or extremes."""
    (centre,) = design.average(training)
    return {
        "intercept": float(coefficients[0] + centre @ coefficients[1:]),
        "weights": (coefficients[1:] / design.scale).tolist(),
        "means": [significant(mean, 10) for mean in centre * design.scale + design.center],
    }


def _precision(values: Floats) -> int:
    """The decimals that matter in a column: four digits of its range, or a fifth if recorded so."""
    low, high = np.quantile(values, [0.01, 0.99])
    decimals = decimals_for(float(high - low or np.ptp(values)), _DIGITS_OF_RANGE)
    fits = [np.mean(np.round(values, each) == values) > 0.5 for each in (decimals, decimals + 1)]
    return decimals + (fits == [False, True])


def _rounder(values: Floats, center: float, scale: float) -> Callable[[float], float]:
    """Split points lie on or beside patients' values. Each is put in clinical units and rounded
    down to the column's precision, or to more decimals if a patient would change sides."""
    seen, precision = np.unique(values), _precision(values)

    @cache
    def rounded(scaled: float) -> float:
        boundary = float(scaled * scale + center)
        going_left = np.searchsorted(seen, boundary, "right")
        exact = Decimal(repr(boundary))
        shorter = (
            float(exact.quantize(Decimal(10) ** -decimals, ROUND_FLOOR, _EXACT))
            for decimals in count(precision)
        )
        return next(each for each in shorter if np.searchsorted(seen, each, "right") == going_left)

    return rounded


def _nested(node: Node, rounders: Sequence[Callable[[float], float]]) -> list[Any]:
    """A leaf is [value, cover], and a split [column, boundary, left, right]."""
    if isinstance(node, Leaf):
        return [float(f"{node.value:.10g}"), float(f"{node.cover or 1:.8g}")]
    boundary = rounders[node.column](node.boundary)
    return [node.column, boundary, _nested(node.left, rounders), _nested(node.right, rounders)]
