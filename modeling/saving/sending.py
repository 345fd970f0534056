"""The form of a model that holds no patient, and so can be sent to a collaborator."""

import math
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from cohortwise.modeling.arrays import Floats
from cohortwise.modeling.explanation.values import method_for
from cohortwise.modeling.imputation.fitted import ForestColumn, Imputation
from cohortwise.modeling.inputs import Input
from cohortwise.modeling.leaves import LEAST_LEAF
from cohortwise.modeling.saving import classifiers
from cohortwise.modeling.saving.folder import save_model
from cohortwise.modeling.saving.saved_model import SavedModel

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
    if not saved.holds_patients:
        return saved
    model, notes = saved.model, saved.notes
    if model.imputation.holds_donors:
        notes += (
            "Gaps are filled from groups of donors and not from single patients, so a patient "
            "with a missing value gets a slightly different risk than in the study.",
        )
    is_sampled = method_for(model.classifiers[0]) == "permutation"
    return replace(
        saved,
        model=replace(
            model,
            inputs=tuple(map(_with_rounded_range, model.inputs)),
            imputation=_without_extremes(model.imputation.without_donors()),
            classifiers=tuple(map(_classifier_without_extremes, model.classifiers)),
            provenance=replace(model.provenance, attrition=()),
        ),
        backgrounds=tuple(map(_grouped, saved.backgrounds)) if is_sampled else saved.backgrounds,
        holds_patients=False,
        notes=notes,
    )


def _with_rounded_range(item: Input) -> Input:
    """The extremes are single patients' values, so they are rounded outwards."""
    if item.kind != "numeric":
        return item
    digits = -math.floor(math.log10((item.high - item.low) / 3))

    def outwards(low: float, high: float) -> tuple[float, float]:
        step = 10.0**-digits
        ends = math.floor(low / step) * step, math.ceil(high / step) * step
        return round(ends[0], digits), round(ends[1], digits)

    low, high = outwards(item.low, item.high)
    usual = (float(f"{item.usual[0]:.3g}"), float(f"{item.usual[1]:.3g}"))
    return replace(item, low=low, high=high, usual=usual)


def _grouped(rows: Floats) -> Floats:
    runs = np.array_split(rows, max(len(rows) // LEAST_LEAF, 1))
    return np.array([run.mean(axis=0) for run in runs])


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
