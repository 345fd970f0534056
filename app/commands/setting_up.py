"""What `run` and `associate` share: from their options to a study and its datasets."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from cohortwise.cohorts.storage import is_source
from cohortwise.commands.extract import extract
from cohortwise.common.arguments import as_list
from cohortwise.common.layouts import Layouts, layouts
from cohortwise.common.output import known_as
from cohortwise.common.progress import say
from cohortwise.common.windows import parse_window
from cohortwise.common.written import Identity
from cohortwise.modeling.data.dataset import Dataset
from cohortwise.modeling.settings.study import Study
from cohortwise.studies import StudyFile
from cohortwise.studies.binding import read_dataset
from cohortwise.studies.inputs import InputReader, StudyInput, check_revisions, set_names
from cohortwise.studies.observed import outcome_ending
from cohortwise.studies.replacing import names_of
from cohortwise.studies.strangers import refuse_strangers
from cohortwise.tables import TableSource
from cohortwise.tables.spelling import name_key


def identity(study: Study, develop: TableSource, out: Path, known: Layouts) -> Identity:
    """Other settings and external sets make an edited study. Any of these makes another."""
    outcome = study.data.outcome or outcome_ending(study.data.time) or "hospital_death"
    found = {"study": [study.name], "outcome": [outcome, name_key(outcome)]}
    if not is_source(develop, known):
        return found | {"table or database": names_of(develop, outcome, out)}
    cohort = Path(study.extraction.cohort).stem
    source = known_as(develop, out)
    return found | {"table or database": source, "cohort": [cohort, name_key(cohort)]}


def named(validate: Any) -> tuple[list[str | None], list[TableSource]]:
    if isinstance(validate, Mapping):
        return list(validate), list(validate.values())
    sets = list(validate) if isinstance(validate, list | tuple) else [validate]
    sets = [each for each in sets if each is not None]
    return [None] * len(sets), sets


def with_options(
    study: Study,
    roles: Mapping[str, Any],
    cohort: str | Path | None,
    windows: Sequence[float | str],
    settings: Mapping[str, Any] | None,
    as_published: bool = False,
) -> Study:
    as_published |= study.extraction.as_published
    extraction: dict[str, Any] = {
        "cohort": Path(cohort or study.extraction.cohort).name,  # results are shared: no paths
        "parameters": study.extraction.parameters | dict(settings or {}),
    }
    published: dict[str, Any] = {"outcome": None} if roles["outcome"] else {}
    sensitivity = study.validation.sensitivity.model_dump()
    if windows:
        (published if as_published else extraction)["window"] = windows[0]
        if as_published and str(windows[0]).lower() != "stay":
            extraction["window"] = windows[0]
    if len(windows) > 1:
        sensitivity["windows"] = sorted(filter(None, (parse_window(w).hours for w in windows)))
    return study.changed(
        data={role: column for role, column in roles.items() if column is not None},
        extraction=extraction,
        as_published=published,
        validation={"sensitivity": sensitivity},
    )


def reader(
    study: Study,
    file: StudyFile,
    cohort: str | Path | None,
    private: Path,
    encoding: str,
    **options: Any,
) -> InputReader:
    """`options` are those of `extract`."""
    own = file.study.extraction.cohort
    cohort = cohort or (file.folder / own if own.lower().endswith(".sql") else own)
    options["schemas"] = as_list(options["schemas"]) or None
    extracting, known = partial(extract, cohort, **options), layouts(options["definitions"])
    return InputReader(study, extracting, known, private / "features", encoding)


def datasets(
    given: Sequence[StudyInput], chosen: Sequence[str | None], study: Study, ids_were_found: bool
) -> list[Dataset]:
    """`ids_were_found` says that the user did not name the column of patients."""
    tables = [each.table for each in given]
    check_revisions(
        tables, [*study.data.predictors, *filter(None, (study.data.outcome, study.data.time))]
    )
    found: list[Dataset] = []
    for each, name in zip(given, set_names(tables, chosen), strict=True):
        found.append(
            read_dataset(each.table, name, study, next(iter(found), None), each.separation)
        )
        if caveat := each.separation.caveat:
            say(f"  {name}: {caveat}")
    for role in ("patient", "site"):
        if column := getattr(found[0], role):
            say(f"  The column {column} is taken as the {role}'s id, and so not as a predictor.")
    for table, dataset in zip(tables[1:], found[1:], strict=True):
        if dataset.patient and ids_were_found and table.metadata is None:
            refuse_strangers(table, table.column(dataset.patient))
    return found
