"""Judging a saved model on a table of new patients, and writing what was found."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from cohortwise.common.errors import CohortwiseError, did_you_mean
from cohortwise.common.formats import RESULTS_VERSION
from cohortwise.common.output import private_folder, staged_folder
from cohortwise.common.progress import progress, say
from cohortwise.modeling.dataset import Dataset, Scored
from cohortwise.modeling.saving.folder import model_folder
from cohortwise.modeling.saving.saved_model import SavedModel
from cohortwise.modeling.validation.attempts import Attempts
from cohortwise.modeling.validation.external import Judge
from cohortwise.modeling.validation.results import External, Skipped
from cohortwise.modeling.validation.settings import Validation
from cohortwise.models.matching import checked_shifts, match
from cohortwise.models.summaries import SYNTHETIC, describe, describe_sites
from cohortwise.reporting.rendering import Picture, Report
from cohortwise.tables import Table, read_table, write_table

_SEED = 0


@dataclass(frozen=True)
class SiteValidation:
    """`predictions` is indexed by position in the table. Without `out` there is no report."""

    name: str
    outcome: str
    results: External = field(repr=False)
    predictions: pd.DataFrame = field(repr=False)
    notes: list[str]
    skipped: list[Skipped]
    synthetic: bool
    folder: Path | None = None
    report: Report | None = None

    @property
    def figures(self) -> dict[str, Picture]:
        return self.report.figures if self.report else {}

    def __str__(self) -> str:
        results = self.results
        sites = describe_sites(results.sites) if results.sites else []
        parts = [SYNTHETIC] * self.synthetic + [
            "\n".join([describe("As is", results.as_is), *sites])
        ]
        for method, found in list(results.recalibrations.items())[:1]:
            parts.append(describe(f"After {method} recalibration, out of fold", found.performance))
        if self.folder:
            parts.append(f"Report: {self.folder / 'share' / 'report.html'}")
        return "\n\n".join(parts)


def judge_on_table(
    saved: SavedModel,
    table: Table,
    settings: Validation,
    *,
    outcome: str | None,
    event: str | None,
    site: str | None,
    allow: str | Sequence[str],
) -> SiteValidation:
    matched = match(saved, table, allow)
    dataset = _dataset(saved, table, matched.frame, outcome, event, site)
    known = dataset.frame[dataset.outcome].notna().to_numpy()
    cuts = {
        "were not at risk when the window ended": ~matched.at_risk,
        "have no outcome": matched.at_risk & ~known,
    }
    dataset = dataset.take(matched.at_risk & known)
    if not len(dataset):
        raise CohortwiseError(f"No row of {table.name} is at risk and has an outcome.")
    shifts, doubts = checked_shifts(saved, table, dataset.frame, matched.allowed)
    left_out = [f"Left out: {cut.sum():,} that {why}." for why, cut in cuts.items() if cut.any()]
    for note in (*matched.notes, *left_out, *doubts):
        say(note)
    attempts = Attempts()
    judge = Judge(settings, saved.origin.subgroups, saved.threshold, _SEED, attempts)
    with progress("Validating and recalibrating"):
        scored = Scored(dataset, saved.risk(dataset.frame))
        results, risks = judge.external(scored, table.name, shifts)
    # These notes go into share/, so they hold no counts.
    notes = matched.notes + [
        f"Rows that {why} were left out." for why, cut in cuts.items() if cut.any()
    ]
    synthetic = table.synthetic or saved.model.provenance.synthetic
    return SiteValidation(
        table.name, dataset.outcome, results, risks, notes, attempts.skipped, synthetic
    )


def _dataset(
    saved: SavedModel,
    table: Table,
    inputs: pd.DataFrame,
    outcome: str | None,
    event: str | None,
    site: str | None,
) -> Dataset:
    origin, name = saved.origin, outcome or saved.model.outcome
    if outcome is None and table.find(name) is None:
        raise CohortwiseError(
            f"{table.name} has no column {name}, the model's outcome."
            f"{did_you_mean(name, table.columns)} Name the column with --outcome."
        )
    if table.column(name) in map(table.find, saved.model.names):
        raise CohortwiseError(
            f"{name} is one of the model's inputs. Give --outcome another column."
        )
    observed = table.outcome(name, event or (None if outcome else origin.event))
    patient = origin.patient and table.find(origin.patient)
    site = table.column(site) if site else origin.site and table.find(origin.site)
    others: dict[str, pd.Series] = {name: observed.values}
    others |= {patient: table.text(patient)} if patient else {}
    others |= {site: table.categories(site)} if site else {}
    for group in origin.subgroups:
        if group.column not in inputs and table.find(group.column):
            with suppress(CohortwiseError):  # the subgroup is then recorded as skipped
                others[group.column] = table.select([group.column])[group.column]
    say(table.summary(observed))
    added = {column: values for column, values in others.items() if column not in inputs}
    return Dataset(table.name, inputs.assign(**added), name, patient or None, site or None)


@contextmanager
def output_folder(out: Path, command: str, model: str | Path) -> Iterator[Path]:
    """A staged folder, which is never one that holds a study or the model that is being read."""
    results = out / "share" / "results.json"
    with suppress(OSError, ValueError, AttributeError):
        if json.loads(results.read_bytes()).get("command") != command:
            raise CohortwiseError(f"{out} holds another command's results. Choose another --out.")
    if model_folder(model).resolve().is_relative_to((out / "private").resolve()):
        raise CohortwiseError(f"{out} holds the model that is being read. Choose another --out.")
    with staged_folder(out, ["share", "private"]) as staging:
        (staging / "share").mkdir()
        private_folder(staging / "private")
        yield staging
    (out / "private").chmod(0o700)  # in case the folder was there before


def write_findings(
    found: SiteValidation,
    saved: SavedModel,
    table: Table,
    staging: Path,
    command: str,
    applied: str | None = None,
) -> Report:
    from cohortwise.reporting.shareable import write_json
    from cohortwise.reporting.validation import write_validation

    model, origin = saved.model, saved.origin
    about = {
        "format_version": RESULTS_VERSION,
        "command": command,
        "synthetic": found.synthetic,
        "model": model.algorithm,
        "selected": model.names,
        "threshold": saved.threshold,
        "applied": applied or saved.applied,
        "external": {Path(found.name).stem: found.results},
        "notes": found.notes,
        "skipped": found.skipped,
    }
    write_json(about, staging / "share" / "results.json")
    rows = found.predictions.index.to_numpy()
    ids = {"row": np.asarray(table.grid.rows)[rows]} | {
        name: table.text(name).to_numpy()[rows]
        for name in dict.fromkeys(("stay_id", origin.patient or "patient_id"))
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
    label = model.outcome_label if found.outcome == model.outcome else found.outcome
    with progress("Writing the report"):
        return write_validation(
            found.results,
            replace(model, threshold=saved.threshold),
            staging / "share",
            outcome=label,
            facts=facts,
            synthetic=found.synthetic,
            applied=applied,
            notes=[*found.notes, *(f"{each.analysis}: {each.reason}" for each in found.skipped)],
        )
