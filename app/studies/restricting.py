"""The rows that a study leaves out by its own choice, and those that already have its outcome."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from cohortwise.common.errors import CohortwiseError, did_you_mean
from cohortwise.common.labels import label_key
from cohortwise.modeling.arrays import Mask
from cohortwise.modeling.checks.leakage import named_as_late
from cohortwise.modeling.data.dataset import Column, Dataset, Exclusion, not_met
from cohortwise.modeling.data.inputs import as_numbers
from cohortwise.modeling.data.restrictions import meets
from cohortwise.modeling.settings.study import Study
from cohortwise.modeling.settings.validation import Restriction
from cohortwise.tables import Table

AT_BASELINE = "_at_baseline"

_FREE = "Free of the outcome when the window ends"
_MOST_SHOWN = 12


def settled(
    study: Study, table: Table, columns: Mapping[str, Column]
) -> tuple[list[Restriction], list[str]]:
    """A bound study's restrictions, each with its column's spelling and a name, and notes."""
    found, notes = [], []
    for given in study.data.restrict:
        name = table.column(given.column)
        column = columns[name]
        rule = _with_labels(given.model_copy(update={"column": name}), table)
        rule = rule.model_copy(update={"name": rule.name or rule.said(column.label, column.unit)})
        _require_values(rule, table)
        if _is_late(rule, column, study):
            notes.append(
                f"The restriction “{rule.name}” uses what was known only after the moment of "
                "prediction. The results do not hold for the patients on whom the model would be "
                "used."
            )
        found.append(rule)
    if len({rule.name for rule in found}) < len(found):
        raise CohortwiseError("Two restrictions in [data] have one name. Give each its own.")
    return found, notes


def restricted(dataset: Dataset, table: Table, index: "pd.Index[Any]", study: Study) -> Dataset:
    """`index` has the dataset's name for each row of the table."""
    for rule in study.data.restrict:
        if not table.find(rule.column):
            raise CohortwiseError(
                f"{table.name} has no column {rule.column}, by which the study restricts every "
                f"set. Add it.{did_you_mean(rule.column, table.columns)}"
            )
        values = values_for(rule, table)
        if plausible := study.cleaning.ranges.get(rule.column):
            values = pd.Series(as_numbers(values, rule.column, plausible))
        unknown = f"Not known whether this holds: “{rule.name}”"
        steps = [
            (values.notna().to_numpy(), f"Known whether: {rule.name}", unknown),
            (meets(rule, values), rule.name, not_met(rule.name)),
        ]
        for keep, step, reason in steps:
            dataset = _narrowed(dataset, pd.Series(keep, index), step, Exclusion(reason))
        if not len(dataset):
            raise CohortwiseError(
                f"No row of {table.name} is left after the restriction “{rule.name}”. Check how "
                f"{rule.column} is coded there, and whether it is filled in."
            )
    return free_of_outcome(dataset, table, index)


def free_of_outcome(dataset: Dataset, table: Table, index: "pd.Index[Any]") -> Dataset:
    free = pd.Series(~had_outcome(table, dataset.outcome), index)
    reason = table.label(dataset.outcome + AT_BASELINE) or "Already had the outcome"
    return _narrowed(dataset, free, _FREE, Exclusion(reason, "landmark"))


def had_outcome(table: Table, outcome: str) -> Mask:
    """Those for whom the outcome is missing because it was there before the window ended."""
    if not (column := table.find(outcome + AT_BASELINE)) or table.kind(column) != "number":
        return np.zeros(len(table), dtype=bool)
    return (table.numbers(column).eq(1) & table.text(outcome).isna()).to_numpy()


def outside(rules: Sequence[Restriction], table: Table) -> Iterator[tuple[Restriction, Mask]]:
    """The rows that are not known to meet each restriction whose column the table has."""
    for rule in rules:
        if table.find(rule.column):
            yield rule, ~meets(_with_labels(rule, table), values_for(rule, table))


def values_for(rule: Restriction, table: Table) -> "pd.Series[Any]":
    kind = table.kind(rule.column)
    if kind == "date":
        return table.dates(rule.column)
    is_labelled = table.column(rule.column) in table.grid.codes
    if kind == "number" or (rule.limits and (is_labelled or kind == "empty")):
        return table.numbers(rule.column)
    return table.categories(rule.column, known=(*rule.one_of, *rule.none_of))


def _narrowed(dataset: Dataset, keep: "pd.Series[bool]", step: str, why: Exclusion) -> Dataset:
    return dataset.narrowed(keep.loc[dataset.frame.index].to_numpy(), step, why)


def _with_labels(rule: Restriction, table: Table) -> Restriction:
    lists = {"one_of": rule.one_of, "none_of": rule.none_of}
    return rule.model_copy(
        update={k: tuple(table.label_of(rule.column, v) for v in vs) for k, vs in lists.items()}
    )


def _require_values(rule: Restriction, table: Table) -> None:
    """A misspelt category would quietly keep, or leave out, the wrong patients."""
    if table.kind(rule.column) != "text" or rule.limits:
        return
    held = sorted(table.categories(rule.column).dropna().unique())
    keys = set(map(label_key, held))
    for value in (each for each in (*rule.one_of, *rule.none_of) if label_key(each) not in keys):
        choices = f" It holds {', '.join(held)}." * (len(held) <= _MOST_SHOWN)
        raise CohortwiseError(
            f"[data] restrict names the value {value}, but no {rule.column} of {table.name} is "
            f"that.{did_you_mean(value, held) or choices or ' Correct it.'}"
        )


def _is_late(rule: Restriction, column: Column, study: Study) -> bool:
    """Stops the study, unless it says that it means to use hindsight."""
    name = rule.column
    if name in (study.data.outcome, study.data.time):
        raise CohortwiseError(
            f"[data] restrict names {name}, the study's outcome. Patients cannot be chosen by "
            "what is to be predicted: take it out."
        )
    is_known_late = column.role == "outcome" or column.known == "after_window"
    is_known_late |= (column.role, name.lower()) == ("flag", "in_cohort")  # with no dictionary
    if rule.hindsight or (is_known_late and study.extraction.as_published):
        return True
    harm = (
        "Nobody could choose patients by it when the model is used, and doing so biases the "
        "results. Move it to restrictions in [validation.sensitivity] or, to go on regardless, add "
        "hindsight = true to it."
    )
    if is_known_late:
        raise CohortwiseError(f"[data] restrict names {name}, which is known only later. {harm}")
    is_doubted = named_as_late(name) or name in study.data.exclude
    if is_doubted and rule.hindsight is None and not column.known:
        raise CohortwiseError(
            f"[data] restrict names {name}, which seems to be known only later. {harm} If it is "
            "known in time, add hindsight = false."
        )
    return False
