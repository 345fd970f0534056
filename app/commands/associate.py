"""The associate command: one exposure and one outcome, from sources or tables to the report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cohortwise.commands import setting_up
from cohortwise.common.arguments import as_list
from cohortwise.common.layouts import layouts
from cohortwise.common.progress import warn
from cohortwise.common.resources import resources
from cohortwise.modeling.association.pipeline import study_association
from cohortwise.modeling.association.preparation import prepare
from cohortwise.modeling.association.results import AssociationResults, Ratio
from cohortwise.modeling.execution.workers import workers
from cohortwise.modeling.privacy.limit import counts_from
from cohortwise.modeling.settings.study import Study, check_timing
from cohortwise.reporting.association.study import summary_lines, write_association
from cohortwise.reporting.rendering import Figures
from cohortwise.studies import association, open_study
from cohortwise.studies.files import settings_from
from cohortwise.studies.inputs import check_alike
from cohortwise.studies.replacing import PRIVATE, SHARE, results_folder
from cohortwise.tables import TableSource
from cohortwise.tables.spelling import name_key


@dataclass(frozen=True)
class Association:
    """A finished association study. `figures["spline"]` is a matplotlib figure."""

    folder: Path
    results: AssociationResults = field(repr=False)
    figures: Figures = field(repr=False)

    @property
    def report(self) -> Path:
        return self.folder / SHARE / "report.html"

    @property
    def crude(self) -> Ratio:
        return self.results.analyses[0].models[0].ratios[0]

    @property
    def adjusted(self) -> Ratio:
        return self.results.analyses[0].main.ratios[0]

    def __str__(self) -> str:
        return "\n  ".join([*summary_lines(self.results), f"Report: {self.report}"])


def associate(
    data: TableSource,
    *,
    out: str | Path,
    exposure: str | None = None,
    outcome: str | None = None,
    time: str | None = None,
    adjust: str | Sequence[str] | Mapping[str, Sequence[str]] = (),
    subgroups: str | Sequence[str] = (),
    validate: TableSource | Sequence[TableSource] | Mapping[str, TableSource] = (),
    study: str | Path | Study | None = None,
    reference: str | None = None,
    measured_only: bool = False,
    event: str | None = None,
    horizon: float | None = None,
    competing: str | Sequence[str] = (),
    patient: str | None = None,
    exclude: str | Sequence[str] = (),
    allow: str | Sequence[str] = (),
    cohort: str | Path | None = None,
    window: float | str | None = None,
    settings: Mapping[str, Any] | None = None,
    cache: str | Path | None = None,
    definitions: str | Path | None = None,
    schemas: str | Sequence[str] | None = None,
    encoding: str = "utf-8",
    jobs: int | None = None,
    memory: str | None = None,
) -> Association:
    """Estimate how one exposure is associated with one outcome, and write the report.

    Args:
        data: A source, a table's file, or a data frame.
        out: The folder for `share/` and `private/`.
        exposure: The column of the marker or treatment.
        outcome: The column of the outcome. In a feature table, hospital_death by default.
        time: For Cox regression, the column of times to the event or to the end of follow-up.
        adjust: Columns to adjust for, or named sets of them with the main one last. * is a
            wildcard.
        subgroups: Columns to divide the patients by. A number may have cuts, as in "age=65,80".
        validate: Other sources or tables to repeat the study in. A mapping gives them names.
        study: A .toml file, whose settings these arguments replace.
        reference: The exposure's category that the others are compared with.
        measured_only: Leave out the patients with no value of the exposure, and do not impute it.
        event: The outcome's value that means the event, where that is not plain.
        horizon: The time at which to cut follow-up. By default it all counts.
        competing: The outcome's values for a competing event, or "none".
        patient: The column of patients' ids, or "none" if each row is a different patient.
        exclude: Columns to take out of the adjustments.
        allow: Columns to use though they look like an identifier, a leak or a code.
        cohort: The cohort to extract from a source.
        window: The hours from time zero in which the exposure is taken. Follow-up starts after.
        settings: Parameters of the SQL.
        cache: The folder for the cache of a download.
        definitions: A folder of your own features, outcomes and codes.
        schemas: The schemas that hold a database's tables.
        encoding: The encoding of a text table.
        jobs: The cores to use: all that are allowed, by default.
        memory: The memory to stay within, such as "8GB".
    """
    limits, folder = resources(jobs, memory), Path(out).expanduser()
    file = open_study(study or Study(name="association"))
    roles: dict[str, Any] = {"outcome": outcome, "event": event, "patient": patient, "time": time}
    roles |= {"horizon": horizon, "competing": competing or None}
    own: dict[str, Any] = {"exposure": exposure, "adjust": adjust, "subgroups": subgroups}
    own = {name: each for name, each in (own | {"measured_only": measured_only}).items() if each}
    own |= {} if reference is None else {"reference": reference}
    with settings_from("the options"):
        asked = setting_up.with_options(file.study, roles, cohort, as_list(window), settings)
        asked = association.own_settings(asked.changed(association=own))
    check_timing(asked.data.time, asked.data.horizon, asked.data.competing, open_ended=True)
    names, others = setting_up.named(validate)
    databases, studied = layouts(definitions), str(asked.association.exposure)
    identity = setting_up.identity(asked, data, folder, databases)
    identity = {**identity, "exposure": [studied, name_key(studied)]}
    inputs = [study, data, *others, cohort, cache, definitions]

    with (
        results_folder(folder, "associate", inputs, identity) as staging,
        counts_from(asked.privacy.min_count),
    ):
        options = {"cache": cache, "definitions": definitions, "jobs": jobs, "memory": memory}
        reader = setting_up.reader(
            asked, file, cohort, staging / PRIVATE, encoding, schemas=schemas, **options
        )
        given = reader.read([data, *others], needs_source=bool(cohort or window or settings))
        tables = [each.table for each in given]
        association.refuse_hindsight(tables)
        check_alike(tables, as_published=False)
        bound, notes = association.bound(asked, tables[0], as_list(exclude), as_list(allow), file)
        datasets = setting_up.datasets(given, [None, *names], bound, asked.data.patient is None)
        prepared = prepare(bound, datasets)
        notes += [note for each in prepared for note in each.notes]
        for note in notes:
            warn(note)
        notes += [reading for table in tables for reading in table.readings()]
        in_window = association.measured_in_window(bound, tables[0])
        with workers(limits, 8 * len(datasets[0]) * prepared[0].sample.terms):
            results = study_association(bound, prepared, in_window, notes)
            report = write_association(results, staging / SHARE)
        association.write_rows(prepared, staging / PRIVATE)
    return Association(folder, results, report.figures)
