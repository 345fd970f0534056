"""Matching a user's table to a saved model, and refusing one that would give wrong risks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cohortwise.common.arguments import as_list
from cohortwise.common.errors import CohortwiseError, did_you_mean
from cohortwise.modeling.arrays import Ints, Mask
from cohortwise.modeling.checks.shift import Drift, Shift, drifts
from cohortwise.modeling.data.dataset import Column
from cohortwise.modeling.data.inputs import OTHER, Input
from cohortwise.modeling.prediction.saving.saved_model import SavedModel
from cohortwise.studies.restricting import outside
from cohortwise.tables import Table
from cohortwise.tables.dictionary import feature_metadata
from cohortwise.tables.spelling import name_key

_TIMING = "timing"
_DEFINITIONS = "definitions"
_RESTRICTIONS = "restrictions"
_FAR = 0.25  # of the span from the 1st to the 99th centile


@dataclass(frozen=True)
class Matched:
    """A table as a saved model reads it.

    `frame` has the model's inputs, for every row of the table. `at_risk` is false for stays that a
    model of this kind is not meant for.
    """

    frame: pd.DataFrame
    at_risk: Mask
    allowed: frozenset[str]
    notes: list[str]
    outside: dict[str, Mask]
    """The rows that each of the study's restrictions would have left out, under its name."""
    departures: list[str]
    """Those of the notes that say how the table is not like the model's own."""


def match(
    saved: SavedModel, table: Table, allow: str | Sequence[str], outcome: str | None = None
) -> Matched:
    """Find the model's inputs in the table.

    `outcome` is the column that stands for the model's own outcome, if another does.
    """
    choices = (saved.model.outcome, *saved.model.names, _TIMING, _DEFINITIONS, _RESTRICTIONS)
    names = {name_key(name): name for name in choices}
    wanted: list[str] = as_list(allow)
    for name in wanted:
        if name_key(name) not in names:
            raise CohortwiseError(
                f"--allow {name} is not one of the model's inputs, its outcome, {_TIMING}, "
                f"{_DEFINITIONS} or {_RESTRICTIONS}." + did_you_mean(name, names.values())
            )
    allowed = frozenset(names[name_key(name)] for name in wanted)
    notes = _timing_notes(saved, table, _TIMING in allowed)
    notes += _revision_notes(saved, table, allowed, outcome)
    absent = [name for name in saved.model.names if table.find(name) is None]
    if refused := [name for name in absent if name not in allowed]:
        unused = set(table.columns) - {table.find(name) for name in saved.model.names}
        raise CohortwiseError(
            f"{table.name} has no column {', '.join(refused)}, which the model needs."
            f"{did_you_mean(refused[0], unused)} Add or rename it, or have it imputed for "
            f"everyone with --allow {refused[0]}."
        )
    notes += [f"{name} is absent, and was imputed for everyone." for name in absent]
    columns = {
        item.name: np.nan if item.name in absent else _read(table, item)
        for item in saved.model.inputs
    }
    frame = pd.DataFrame(columns, index=pd.RangeIndex(len(table)))
    provenance = saved.model.provenance
    is_cut = provenance.window and provenance.at_risk_only
    at_risk = table.at_risk if is_cut else np.ones(len(table), bool)
    rules = () if _RESTRICTIONS in allowed else provenance.restrictions
    failing = {rule.name: rows for rule, rows in outside(rules, table)}
    notes += [
        f"The model was developed only on patients who met “{rule.name}”. That was not checked."
        for rule in provenance.restrictions
        if rule.name not in failing
    ]
    about = [f"About the model: {note}" for note in saved.notes]
    return Matched(frame, at_risk, allowed, [*about, *notes], failing, notes)


def checked_shifts(
    saved: SavedModel,
    table: Table,
    frame: pd.DataFrame,
    allowed: frozenset[str],
    patients: Ints | None = None,
) -> tuple[list[Shift], list[str]]:
    """How these rows differ from the training rows, and what to tell the user of it."""
    entries = {name: table.dictionary.get(table.find(name) or "", {}) for name in saved.model.names}
    units = {name: Column(name, entry.get("unit") or "") for name, entry in entries.items()}
    model = saved.model
    found = drifts(model.inputs, saved.spreads, model.training_rows, frame, units, patients)
    if faulty := [each.shift for each in found if each.fault and each.shift.column not in allowed]:
        raise CohortwiseError(
            f"In {table.name}, {' '.join(str(shift.warning) for shift in faulty)} Give the values "
            f"as in the development table or, if they are right, add --allow {faulty[0].column}."
        )
    pairs = zip(saved.model.inputs, found, strict=True)
    notes = [note for item, drift in pairs for note in _drift_notes(item, drift)]
    return [each.shift for each in found], notes


def set_aside(inputs: Sequence[Input], frame: pd.DataFrame) -> dict[str, Mask]:
    """The rows whose value the model counts as missing, under a note that says why."""
    found = {}
    for item in inputs:
        values = frame[item.name]
        if (rows := values.notna().to_numpy() & np.isnan(item.codes(values))).any():
            cause = "an unknown category" if item.categories else "an implausible value"
            found[f"{item.name}: {cause} was counted as missing"] = rows
    return found


def far_outside(inputs: Sequence[Input], frame: pd.DataFrame) -> dict[str, Mask]:
    """The rows whose risk rests on a value unlike any in training, under a note that says so."""
    found = {}
    for item in (item for item in inputs if item.kind == "numeric"):
        values = item.codes(frame[item.name])
        margin = _FAR * (item.usual[1] - item.usual[0] or item.high - item.low)
        # A skewed measurement in smaller units lies close to its range, but at a fraction of it.
        lowest = max(item.low - margin, item.low / 2 if item.low > 0 else -np.inf)
        if (rows := (values < lowest) | (values > item.high + margin)).any():
            found[f"{item.name}: far outside the training range, so check its units"] = rows
    return found


def _read(table: Table, item: Input) -> pd.Series:
    if item.categories:
        return table.categories(item.name, known=item.categories)
    return table.numbers(item.name, yes_no=item.kind == "binary")


def _revision_notes(
    saved: SavedModel, table: Table, allowed: frozenset[str], outcome: str | None
) -> list[str]:
    model = saved.model
    revisions = {item.name: item.revision for item in model.inputs}
    if outcome is None or name_key(outcome) == name_key(model.outcome):
        revisions[model.outcome] = saved.origin.outcome_revision
    changed = [name for name, ours in revisions.items() if table.revision(name) not in (None, ours)]
    if _DEFINITIONS not in allowed and (refused := [n for n in changed if n not in allowed]):
        raise CohortwiseError(
            f"{table.name} and the model's development table were extracted under different "
            f"definitions of {', '.join(refused)}. Extract both with this release and develop the "
            "model again or, to go on regardless, add "
            f"--allow {refused[0] if len(refused) == 1 else _DEFINITIONS}."
        )
    note = (
        f"The definition of {', '.join(changed)} differs from development, and was used regardless."
    )
    return [note] * bool(changed)


def _timing_notes(saved: SavedModel, table: Table, allowed: bool) -> list[str]:
    trained, given = saved.model.provenance, feature_metadata(table)
    if given is None or given.window is None or trained.window is None:
        return []
    notes = []
    if trained.window != given.window or not trained.has_conventions_of(given):
        ours, theirs = (
            f"the {x.window} window, {x.conventions_in_words}" for x in (trained, given)
        )
        notes.append(f"{table.name} has features of {theirs}; the model takes those of {ours}.")
        if not allowed:
            options = " ".join([f"--window {trained.window.removesuffix('h')}", *trained.options])
            raise CohortwiseError(
                f"{notes[0]} Extract with {options} or, to go on regardless, add --allow {_TIMING}."
            )
    # A model whose own stays all began at time zero has none recorded, but has the same parameters.
    if given.time_zero and not trained.time_zero and given.parameters.keys() - trained.parameters:
        notes.append(
            f"The table's windows have another time zero ({given.time_zero}); the model's count "
            "from ICU admission."
        )
    used = {saved.model.outcome, *saved.model.names}
    idle = [name for name, columns in given.caveat_columns.items() if used.isdisjoint(columns)]
    if trained.cohort != given.cohort:
        notes.append(f"The table's cohort is {given.cohort}; the model's, {trained.cohort}.")
    notes += [
        f"The table was extracted with {name} = {value}; the model's, {trained.parameters[name]}."
        for name, value in given.parameters.items()
        if trained.parameters.get(name, value) != value and name not in idle
    ]
    return notes


def _drift_notes(item: Input, drift: Drift) -> list[str]:
    notes = [drift.shift.warning] if drift.shift.warning else []
    if drift.shift.outside and item.categories:
        taken = OTHER if OTHER in item.categories else "missing"
        notes.append(
            f"{item.name}: {_rows(drift.shift.outside)} a category that the model has none of, "
            f"counted as {taken}."
        )
    elif drift.shift.outside:
        span = f"{item.low:g} to {item.high:g} {item.unit}".strip()
        notes.append(
            f"{item.name}: {_rows(drift.shift.outside)} a value outside the training range, {span}."
        )
    if drift.implausible:
        notes.append(
            f"{item.name}: {_rows(drift.implausible)} an implausible value, counted as missing."
        )
    return notes


def _rows(count: int) -> str:
    return "1 row has" if count == 1 else f"{count:,} rows have"
