"""A fitted model as plain numbers for the page's script, with nothing of any one patient."""

from collections.abc import Callable, Sequence
from decimal import ROUND_FLOOR, Context, Decimal
from functools import cache, partial
from itertools import count
from typing import Any

import numpy as np
import pandas as pd

from cohortwise.modeling.algorithms.adapters import Adapter
from cohortwise.modeling.algorithms.adapters.hazards import CauseSpecific
from cohortwise.modeling.algorithms.adapters.splines import Curves
from cohortwise.modeling.algorithms.adapters.trees import Leaf, Node
from cohortwise.modeling.arrays import Floats
from cohortwise.modeling.data.inputs import Design, levels_of
from cohortwise.modeling.explanation.explain import Explainer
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
    design, unscaled = model.design, Design.unscaled(levels_of(model.inputs))

    @cache
    def rounders() -> list[Callable[[float], float]]:
        completed = [each for frame in (training, *others) for each in model.completed(frame)]
        seen = unscaled.transform(np.vstack(completed)).T
        return list(map(_rounder, seen, design.center, design.scale))

    def plain(adapter: Adapter, fit: Any, matrix: Floats) -> dict[str, Any] | None:
        """As `assessMember` in model.js takes it."""
        if members := adapter.members(fit):
            parts = [plain(*each, matrix) for each in members]
            return {"parts": parts} | _joining(fit) if all(parts) else None
        if isinstance(fit, Curves):
            return vars(fit)
        if (coefficients := adapter.coefficients(fit)) is not None:
            return _linear(design, coefficients, matrix)
        if not (ensemble := adapter.trees(fit)) or ensemble.has_small_leaf(least_rows):
            return None
        trees = [_nested(tree, rounders()) for tree in ensemble.trees]
        return {"intercept": ensemble.intercept, "single": ensemble.adds_in_32_bits, "trees": trees}

    members = list(map(partial(plain, model.adapter), model.classifiers, model.matrices(training)))
    if not all(members):
        return None
    scale = Explainer.against(model, training).contributions(training[:1]).scale
    columns = {"owner": design.owner.tolist(), "category": design.category.tolist()}
    return columns | {"scale": scale, "members": members}


def _joining(fit: Any) -> dict[str, Any]:
    """What joins each cause's score into one. The parts of any other fit are averaged."""
    if not isinstance(fit, CauseSpecific):
        return {}
    return {"offsets": fit.offsets.tolist(), "shares": fit.incidence.shares.T.tolist()}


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
