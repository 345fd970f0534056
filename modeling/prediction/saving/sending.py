"""The form of a model that holds no patient, and so can be sent to a collaborator."""

import math
import re
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from cohortwise.modeling.arrays import Floats
from cohortwise.modeling.checks.shift import Spread
from cohortwise.modeling.data.inputs import Design, Input, levels_of
from cohortwise.modeling.explanation.values import method_for
from cohortwise.modeling.imputation.fitted import ForestColumn, Imputation, MatchedColumn
from cohortwise.modeling.prediction.saving import classifiers
from cohortwise.modeling.prediction.saving.folder import save_model
from cohortwise.modeling.prediction.saving.saved_model import SavedModel
from cohortwise.modeling.privacy.leaves import LEAST_LEAF
from cohortwise.modeling.privacy.rounding import (
    rounded_outward,
    rounded_share,
    rounded_within,
    significant,
)
from cohortwise.modeling.risk_model import RiskModel

MODEL, MODEL_TO_SEND = "model", "model_to_send"

# Those whose fitted state is coefficients, weights, or trees with no small leaf.
_HOLD_NO_ROWS = (
    *("logistic", "decision_tree", "random_forest", "gradient_boosting", "adaboost"),
    *("neural_network", "xgboost", "lightgbm", "catboost"),
)


def can_be_sent(saved: SavedModel) -> bool:
    return saved.model.algorithm in _HOLD_NO_ROWS


def save_both(saved: SavedModel, to_send: SavedModel | None, private: Path) -> None:
    save_model(saved, private / MODEL)
    if to_send:
        save_model(without_patients(to_send), private / MODEL_TO_SEND)


def without_patients(saved: SavedModel) -> SavedModel:
    saved = replace(saved, marks=None, recalibration_marks=None)
    if not saved.holds_patients:
        return saved
    model, notes = saved.model, saved.notes
    if model.imputation.holds_donors:
        notes += (
            "Gaps are filled from groups of donors and not from single patients, so a patient "
            "with a missing value gets a slightly different risk than in the study.",
        )
    inputs = tuple(map(_with_common_range, model.inputs))
    imputation = _without_patients_values(model.imputation, inputs, saved.origin.least_rows)
    plain, rows = Design.unscaled(levels_of(inputs)), model.training_rows
    return replace(
        saved,
        model=replace(
            model,
            inputs=inputs,
            imputation=_without_extremes(imputation),
            design=plain,
            classifiers=tuple(
                _classifier_without_extremes(_unscaled(each, model.design))
                for each in model.classifiers
            ),
            provenance=replace(model.provenance, attrition=()),
        ),
        spreads={name: _rounded_spread(each, rows) for name, each in saved.spreads.items()},
        backgrounds=tuple(_background(each, model, inputs) for each in saved.backgrounds),
        holds_patients=False,
        notes=notes,
    )


def _with_common_range(item: Input) -> Input:
    """The extremes are single patients' values, and stay so when they are only rounded."""
    if item.kind != "numeric":
        return replace(item, missing_share=_rough(item.missing_share))
    low, high = item.common or rounded_outward(*item.usual)
    first, typical, last = (
        significant(min(max(value, low), high), 3)
        for value in (item.usual[0], item.typical, item.usual[1])
    )
    return replace(
        item,
        low=low,
        high=high,
        usual=(first, last),
        typical=typical,
        missing_share=_rough(item.missing_share),
    )


def _rough(share: float) -> float:
    """Enough to tell a column that is far more often missing."""
    return round(share, 1)


def _rounded_spread(spread: Spread, rows: int) -> Spread:
    """An exact mean or share, times the rows, is a sum or a count."""
    return replace(
        spread,
        mean=rounded_within(spread.mean, math.sqrt(spread.variance)),
        variance=significant(spread.variance, 2),
        quartiles=tuple(significant(each, 3) for each in spread.quartiles),
        shares=tuple(rounded_share(share, rows) for share in spread.shares),
    )


def _unscaled(classifier: Any, design: Design) -> Any:
    """The same risks from clinical units, since the scaling holds exact means or extremes.

    Trees take no scaling.
    """

    def folded(weights: Floats, bias: Floats) -> tuple[Floats, Floats]:
        return weights / design.scale[:, None], bias - (design.center / design.scale) @ weights

    if method_for(classifier) == "linear":
        weights, bias = folded(classifier.coef_.T, classifier.intercept_)
        return classifiers.LinearClassifier(weights.T, bias)
    if method_for(classifier) == "tree":
        return classifier
    network = deepcopy(classifier)
    network.coefs_[0], network.intercepts_[0] = folded(network.coefs_[0], network.intercepts_[0])
    return network


def _background(rows: Floats, model: RiskModel, inputs: Sequence[Input]) -> Floats:
    """In clinical units: a linear model's mean, or the medians of runs of a network's patients."""
    design = model.design
    if not rows.size:
        return rows
    runs = np.array_split(rows * design.scale + design.center, max(len(rows) // LEAST_LEAF, 1))
    columns = np.round([np.median(run, axis=0) for run in runs], 10).T
    return np.column_stack(
        [
            _within_common_range(values, inputs[owner])
            if inputs[owner].kind == "numeric"
            else [rounded_share(each, model.training_rows) for each in values]
            for values, owner in zip(columns, design.owner, strict=True)
        ]
    )


def _within_common_range(values: Floats, item: Input) -> Floats:
    if item.kind != "numeric":
        return values
    spread = (item.high - item.low) / 10
    return np.array([rounded_within(each, spread) for each in values.clip(item.low, item.high)])


def _without_patients_values(
    imputation: Imputation, inputs: Sequence[Input], least_rows: int
) -> Imputation:
    """Donors are drawn in before they are grouped, or a group's mean would give an extreme back."""

    def blurred(source: Imputation) -> Imputation:
        chains = tuple(
            tuple(
                replace(
                    each, donor_values=_within_common_range(each.donor_values, inputs[each.column])
                )
                if isinstance(each, MatchedColumn)
                else each
                for each in chain
            )
            for chain in source.chains
        )
        return replace(source, chains=chains)

    grouped = blurred(blurred(imputation).without_donors(least_rows))
    # A median is one patient's value.
    return replace(grouped, fill=np.array([significant(each, 4) for each in imputation.fill]))


def _blank_extremes(lightgbm_text: str) -> str:
    """LightGBM records each column's least and greatest value, which no prediction uses."""
    return re.sub(
        r"(?m)^feature_infos=.*$",
        lambda line: re.sub(r"\[[^\]]*\]", "[0:1]", line[0]),
        lightgbm_text,
    )


def _without_extremes(imputation: Imputation) -> Imputation:
    chains = tuple(
        tuple(
            replace(column, forests=tuple(map(_blank_extremes, column.forests)))
            if isinstance(column, ForestColumn)
            else column
            for column in chain
        )
        for chain in imputation.chains
    )
    return replace(imputation, chains=chains)


def _classifier_without_extremes(classifier: Any) -> Any:
    form = classifiers.format_of(classifier)
    if form not in ("LightGBM", "RandomForest"):
        return classifier
    text = _blank_extremes(classifiers.to_bytes(classifier).decode())
    return classifiers.from_bytes(text.encode(), form)
