"""Judging a saved model on a table of new patients, and writing what was found."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from cohortwise.common.errors import CohortwiseError, did_you_mean
from cohortwise.common.formats import RESULTS_VERSION
from cohortwise.common.output import known_as
from cohortwise.common.progress import progress, say, warn
from cohortwise.modeling.arrays import Mask
from cohortwise.modeling.data.dataset import Column, Dataset, Scored, SetSummary
from cohortwise.modeling.data.overlap import Marks, row_marks
from cohortwise.modeling.data.time_to_event import FollowUp
from cohortwise.modeling.prediction.saving.checksums import checksums
from cohortwise.modeling.prediction.saving.folder import model_folder
from cohortwise.modeling.prediction.saving.saved_model import SavedModel
from cohortwise.modeling.privacy.limit import counts_from
from cohortwise.modeling.privacy.patients import count_rows, refuse_too_few_to_hide
from cohortwise.modeling.settings.validation import Validation
from cohortwise.modeling.validation.external import Evaluator
from cohortwise.modeling.validation.results import External, Skipped
from cohortwise.modeling.validation.skipping import SkipLog
from cohortwise.models.matching import Matched, checked_shifts, match, set_aside
from cohortwise.models.new_patients import (
    refuse_development_rows,
    refuse_recalibration_rows,
    seen_patients,
)
from cohortwise.models.summaries import SYNTHETIC, describe, describe_sites
from cohortwise.reporting.rendering import Figures, Report
from cohortwise.reporting.wording import NOT_CHECKED
from cohortwise.studies.binding import refuse_unfollowed
from cohortwise.studies.observed import Observed, read_observed, unit_of
from cohortwise.studies.patients import find_patient
from cohortwise.studies.replacing import names_of, results_folder
from cohortwise.studies.restricting import had_outcome
from cohortwise.tables import Table, TableSource, read_table, write_table
from cohortwise.tables.spelling import name_key

_SEED = 0


@dataclass(frozen=True)
class SiteValidation:
    """A saved model's results in a table. `predictions` is indexed by position in it."""

    name: str
    outcome: str
    patient: str | None
    results: External = field(repr=False)
    predictions: pd.DataFrame = field(repr=False)
    notes: list[str]
    skipped: list[Skipped]
    synthetic: bool
    checksums: tuple[str, ...] = field(repr=False)
    marks: Marks = field(repr=False)
    outcome_label: str
    summary: SetSummary = field(repr=False)
    folder: Path | None = None
    report: Report | None = None

    @property
    def figures(self) -> Figures:
        return self.report.figures if self.report else Figures()

    def __str__(self) -> str:
        results = self.results
        sites = describe_sites(results.sites) if results.sites else []
        parts = [SYNTHETIC] * self.synthetic + [
            "\n".join([describe("As is", results.as_is), *sites])
        ]
        for found in list(results.recalibrations.values())[:1]:
            title = f"After {found.map.words} recalibration, out of fold"
            parts.append(describe(title, found.performance))
        if self.folder:
            parts.append(f"Report: {self.folder / 'share' / 'report.html'}")
        return "\n\n".join(parts)


def validate_on_table(
    saved: SavedModel,
    table: Table,
    settings: Validation,
    *,
    outcome: str | None,
    event: str | None,
    time: str | None,
    competing: Sequence[str],
    patient: str | None,
    site: str | None,
    allow: str | Sequence[str],
) -> SiteValidation:
    matched = match(saved, table, allow, outcome)
    observed, label = _observed(saved, table, outcome, event, time, competing)
    dataset = _dataset(saved, table, matched.frame, observed, label, patient, site)
    refuse_too_few_to_hide(table.name, dataset.patients, is_whole_table=True)
    eligible, unfit = _eligible(matched, table, dataset.outcome)
    unknown = dataset.frame[dataset.outcome].isna().to_numpy() & eligible
    unknown_rows, among = count_rows(unknown, dataset.patients), int(eligible.sum())
    dataset, others = _judged_rows(saved, table, dataset, eligible)
    cuts = {why: int(rows.sum()) for why, rows in (unfit | others).items() if rows.any()}
    refuse_too_few_to_hide(table.name, dataset.patients)
    shifts, doubts = checked_shifts(saved, table, dataset.frame, matched.allowed, dataset.patients)
    refuse_development_rows(saved, dataset)
    refuse_recalibration_rows(saved, dataset)
    if not saved.knows_its_rows:
        doubts.append(NOT_CHECKED)
    left_out = [f"Left out: {rows:,} that {why}." for why, rows in cuts.items()]
    for note in (*matched.notes, *left_out, *doubts):
        warn(note)
    skips, origin = SkipLog(), saved.origin
    evaluator = Evaluator(
        settings, origin.subgroups, saved.threshold, _SEED, skips, origin.threshold_rule
    )
    with progress("Validating and recalibrating"):
        scored = Scored(dataset, saved.risk(dataset.frame))
        results, risks = evaluator.external(scored, table.name, shifts)
    # These notes go into share/, so they hold no counts.
    notes = [*matched.notes, *(f"Rows that {why} were left out." for why in cuts)]
    notes += table.readings()
    notes += [f"{note}." for note in set_aside(saved.model.inputs, dataset.frame)]
    synthetic = table.synthetic or saved.model.provenance.synthetic
    return SiteValidation(
        table.name,
        dataset.outcome,
        dataset.patient,
        results,
        risks,
        notes,
        skips.skipped,
        synthetic,
        checksums(saved.model.inputs, dataset),
        row_marks(saved.model.inputs, dataset),
        dataset.column(dataset.outcome).label,
        replace(dataset.summary(), unknown_outcomes=unknown_rows, among=among),
    )


def _eligible(matched: Matched, table: Table, outcome: str) -> tuple[Mask, dict[str, Mask]]:
    """The rows that the model is for, and the others, each under the first reason against it."""
    restrictions = {f"are not known to meet “{n}”": rows for n, rows in matched.outside.items()}
    reasons = {
        "were not at risk when the window ended": ~matched.at_risk,
        **restrictions,
        "already had the outcome": had_outcome(table, outcome),
    }
    eligible = np.ones(len(table), dtype=bool)
    for why, rows in reasons.items():
        reasons[why], eligible = rows & eligible, eligible & ~rows
        if not eligible.any():
            remedy = "add --allow restrictions" if why in restrictions else "give another table"
            raise CohortwiseError(
                f"No row of {table.name} is left without those that {why}. Check it, or {remedy}."
            )
    return eligible, reasons


def _judged_rows(
    saved: SavedModel, table: Table, dataset: Dataset, at_risk: Mask
) -> tuple[Dataset, dict[str, Mask]]:
    """And those that are left out for each reason."""
    known = dataset.frame[dataset.outcome].notna().to_numpy()
    dataset = dataset.take(at_risk & known)
    if not len(dataset):
        raise CohortwiseError(f"No row of {table.name} is at risk and has an outcome.")
    seen = seen_patients(saved, table, dataset)
    cuts = {
        "have no outcome": at_risk & ~known,
        "belong to patients of the development table": seen,
    }
    return dataset.take(~seen), cuts


def _observed(
    saved: SavedModel,
    table: Table,
    outcome: str | None,
    event: str | None,
    time: str | None,
    competing: Sequence[str],
) -> tuple[Observed, str]:
    """The outcome as the model was developed for it, and its label."""
    origin, name = saved.origin, outcome or saved.model.outcome
    if outcome is None and table.find(name) is None:
        raise CohortwiseError(
            f"{table.name} has no column {name}, the model's outcome."
            f"{did_you_mean(name, table.columns)} Name the column with --outcome."
        )
    for option, given in (("--outcome", name), ("--time", time)):
        if given and table.column(given) in map(table.find, saved.model.names):
            raise CohortwiseError(
                f"{given} is one of the model's inputs. Give {option} another column."
            )
    refuse_unfollowed(table, name)
    is_own = name_key(name) == name_key(saved.model.outcome)
    timing = _timing(saved.model.follow_up, table, time, competing)
    observed = read_observed(table, name, event or (origin.event if is_own else None), *timing)
    label = saved.model.outcome_label if is_own and not event else observed.named(name)
    return replace(observed, column=name), label


def _timing(
    own: FollowUp | None, table: Table, time: str | None, competing: Sequence[str]
) -> tuple[str | None, float | None, Sequence[str], str]:
    if own is None:
        if time or competing:
            raise CohortwiseError(
                "The model is for a yes/no outcome, and has no horizon. Leave out --time and "
                "--competing, or judge its risks with `predict` and then `evaluate --time`."
            )
        return None, None, (), ""
    if time is None and table.find(own.time) is None:
        raise CohortwiseError(
            f"{table.name} has no column {own.time}, the model's time to the event."
            f"{did_you_mean(own.time, table.columns)} Name the column with --time."
        )
    if time and own.unit and unit_of(time) not in ("", own.unit):
        raise CohortwiseError(
            f"The model's horizon is {own.span}, but {time} is named as if in {unit_of(time)}. "
            f"Give a column of {own.unit}."
        )
    return time or own.time, own.horizon, competing or own.competing, own.unit


def _dataset(
    saved: SavedModel,
    table: Table,
    inputs: pd.DataFrame,
    observed: Observed,
    label: str,
    patient: str | None,
    site: str | None,
) -> Dataset:
    origin, name = saved.origin, observed.column
    site = table.column(site) if site else origin.site and table.find(origin.site)
    patient = find_patient(
        table, patient, observed.values, usual=origin.patient, ignore=[name, site, *observed.timing]
    )
    others: dict[str, pd.Series] = {name: observed.values, **observed.timing}
    others |= {patient: table.identifiers(patient)} if patient else {}
    others |= {site: table.categories(site)} if site else {}
    for group in origin.subgroups:
        if group.column not in inputs and table.find(group.column):
            with suppress(CohortwiseError):  # the subgroup is then recorded as skipped
                others[group.column] = table.select([group.column])[group.column]
    say(table.summary(observed))
    added = {column: values for column, values in others.items() if column not in inputs}
    frame, columns = inputs.assign(**added), {name: Column(label)}
    return Dataset(
        table.name,
        frame,
        name,
        patient or None,
        site or None,
        columns=columns,
        follow_up=observed.follow_up,
    )


@contextmanager
def output_folder(
    out: Path, command: str, model: str | Path, saved: SavedModel, table: TableSource, outcome: str
) -> Iterator[Path]:
    """A staged folder, within which the model's own limit on small counts holds."""
    folder = model_folder(model)
    if folder.resolve().is_relative_to((out / "private").resolve()):
        raise CohortwiseError(f"{out} holds the model that is being read. Choose another --out.")
    identity = {
        "model": known_as(folder, out),
        "table": names_of(table, outcome, out),
        "outcome": [outcome, name_key(outcome)],
    }
    with (
        results_folder(out, command, [table], identity) as staging,
        counts_from(saved.origin.min_count),
    ):
        yield staging


def write_findings(
    found: SiteValidation,
    saved: SavedModel,
    table: Table,
    staging: Path,
    command: str,
    applied: str | None = None,
    threshold: float | None = None,
) -> Report:
    """Write the results and the report. `applied` and `threshold` are those of any new model."""
    from cohortwise.reporting.disclosure import is_stored, shareable
    from cohortwise.reporting.json_text import as_json
    from cohortwise.reporting.validation import write_validation

    model, origin = replace(saved.model, threshold=saved.threshold), saved.origin
    model, results, summary = shareable((model, found.results, found.summary))
    about = {
        "format_version": RESULTS_VERSION,
        "command": command,
        "synthetic": found.synthetic,
        "outcome_label": found.outcome_label,
        "checked_as_new": saved.knows_its_rows,
        "model": model.algorithm,
        "selected": model.names,
        "threshold": saved.threshold if threshold is None else threshold,
        "applied": applied or saved.applied,
        "external": {Path(found.name).stem: results},
        "notes": found.notes,
        "skipped": found.skipped,
    }
    (staging / "share" / "results.json").write_text(as_json(about, is_stored), encoding="utf-8")
    rows = found.predictions.index.to_numpy()
    ids = {"row": np.asarray(table.grid.rows)[rows]} | {
        name: table.text(name).to_numpy()[rows]
        for name in dict.fromkeys(("stay_id", found.patient or "patient_id"))
        if table.find(name)
    }
    risks = {str(name): column.to_numpy() for name, column in found.predictions.items()}
    write_table(read_table(pd.DataFrame(ids)), risks, staging / "private" / "predictions.csv")
    facts = [
        ("Patients", found.name),
        ("Study", f"{origin.study}, at {origin.effort} effort, finished {origin.created}"),
        ("Recalibration already in the model", saved.applied or "none"),
        ("Model made with", ", ".join(f"{k} {v}" for k, v in origin.versions.items())),
    ]
    with progress("Writing the report"):
        return write_validation(
            results,
            model,
            staging / "share",
            outcome=found.outcome_label,
            table=summary,
            are_new=saved.knows_its_rows,
            facts=facts,
            synthetic=found.synthetic,
            applied=applied,
            notes=[*found.notes, *(f"{each.analysis}: {each.reason}" for each in found.skipped)],
        )
