"""The form of a model that holds no patient, and so can be sent to a collaborator."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from cohortwise.common.errors import CohortwiseError
from cohortwise.modeling.algorithms import forests
from cohortwise.modeling.arrays import Floats
from cohortwise.modeling.checks.shift import Spread
from cohortwise.modeling.data.inputs import Design, Input, levels_of
from cohortwise.modeling.imputation.fitted import ForestColumn, Imputation, MatchedColumn
from cohortwise.modeling.prediction.saving.folder import save_model
from cohortwise.modeling.prediction.saving.saved_model import SavedModel
from cohortwise.modeling.privacy.limit import min_count
from cohortwise.modeling.privacy.rounding import (
    rounded_share,
    rounded_within,
    significant,
)
from cohortwise.modeling.risk_model import RiskModel

MODEL, MODEL_TO_SEND = "model", "model_to_send"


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
    inputs = tuple(map(Input.shareable, model.inputs))
    imputation = _without_patients_values(model.imputation, inputs, saved.origin.least_rows)
    rows = model.training_rows
    return replace(
        saved,
        model=replace(
            _in_clinical_units(model),
            inputs=inputs,
            imputation=_without_extremes(imputation),
            provenance=replace(model.provenance, attrition=(), exclusions={}),
        ),
        spreads={name: _rounded_spread(each, rows) for name, each in saved.spreads.items()},
        backgrounds=tuple(_background(each, model, inputs) for each in saved.backgrounds),
        holds_patients=False,
        notes=notes,
    )


def _in_clinical_units(model: RiskModel) -> RiskModel:
    """An adapter may be a user's own, so its work is checked on complete, made-up patients."""
    typical = np.array([item.typical for item in model.inputs])
    one_changed = np.eye(len(typical), dtype=bool)
    ends = np.array([item.usual for item in model.inputs]).T
    rows = np.vstack([typical, *(np.where(one_changed, end, typical) for end in ends)])
    completed = [rows] * len(model.classifiers)
    before = model.risks_of(completed)
    fits = tuple(model.adapter.to_send(fit, model.design) for fit in model.classifiers)
    plain = replace(model, design=Design.unscaled(levels_of(model.inputs)), classifiers=fits)
    after = plain.risks_of(completed)
    if not np.allclose(before, after, rtol=0, atol=1e-6):
        worst = np.abs(before - after).argmax()
        raise CohortwiseError(
            f"to_send of the adapter {model.adapter.name} changes the risks: a made-up patient's "
            f"{before.flat[worst]:.4f} becomes {after.flat[worst]:.4f}. It must give a fit for "
            "unscaled columns. Convert the coefficients with design.unscaling, or give the "
            "Algorithm scaled=False."
        )
    return plain


def _rounded_spread(spread: Spread, rows: int) -> Spread:
    """An exact mean or share, times the rows, is a sum or a count."""
    return replace(
        spread,
        mean=rounded_within(spread.mean, math.sqrt(spread.variance)),
        variance=significant(spread.variance, 2),
        quartiles=tuple(significant(each, 3) for each in spread.quartiles),
        shares=tuple(rounded_share(share, rows) for share in spread.shares),
    )


def _background(rows: Floats, model: RiskModel, inputs: Sequence[Input]) -> Floats:
    """In clinical units: a linear model's mean, or the medians of runs of a network's patients."""
    design = model.design
    if not rows.size:
        return rows
    runs = np.array_split(rows * design.scale + design.center, max(len(rows) // min_count(), 1))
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


def _without_extremes(imputation: Imputation) -> Imputation:
    chains = tuple(
        tuple(
            replace(column, forests=tuple(map(forests.without_extremes, column.forests)))
            if isinstance(column, ForestColumn)
            else column
            for column in chain
        )
        for chain in imputation.chains
    )
    return replace(imputation, chains=chains)
