"""What a study is given to work on: tables as they are, and sources once extracted."""

import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from cohortwise.cohorts.storage import is_source
from cohortwise.commands.extract import Extraction, extract
from cohortwise.common.errors import CohortwiseError
from cohortwise.common.layouts import layouts
from cohortwise.common.output import WORK_FOLDER
from cohortwise.common.windows import parse_window
from cohortwise.modeling.data.dataset import Dataset
from cohortwise.modeling.data.set_names import (
    DEVELOPMENT,
    RESERVED,
)
from cohortwise.modeling.prediction.evidence.other_tables import OtherTables
from cohortwise.modeling.settings.study import Study
from cohortwise.studies.binding import is_feature_table, read_all_rows, with_known_outcome
from cohortwise.tables import Table, TableSource, read_table
from cohortwise.tables.dictionary import feature_metadata


@dataclass(frozen=True)
class StudyInput:
    """`source` and its `extraction` are there when the table was extracted in this run."""

    table: Table
    source: Any = None
    extraction: Any = None


@dataclass(frozen=True)
class InputReader:
    """`options` are those of `extract` that stay the same for every extraction of a study."""

    study: Study
    cohort: str | Path
    as_published: bool
    folder: Path
    encoding: str
    options: Mapping[str, Any]

    def read(self, given: Sequence[TableSource]) -> list[StudyInput]:
        """Tables are read first, since a fault in one shows sooner than an extraction ends."""
        known = layouts(self.options.get("definitions"))
        tables = [
            None if is_source(x, known) else read_table(x, encoding=self.encoding) for x in given
        ]
        found = []
        for number, (source, table) in enumerate(zip(given, tables, strict=True)):
            if table is not None:
                found.append(StudyInput(table))
                continue
            window = self._window(self.as_published)
            windows = [window, *self.study.validation.sensitivity.windows]
            extraction = self._extract(source, _folder_name(number), windows, self.as_published)
            found.append(StudyInput(_table(extraction, window), source, extraction))
        _check_alike([each.table for each in found], self.as_published)
        return found

    def other_tables(
        self, given: Sequence[StudyInput], datasets: Sequence[Dataset], bound: Study
    ) -> OtherTables:
        """The other tables that sensitivity analyses need. Most can be had from sources only."""
        wanted, other = bound.validation.sensitivity, not self.as_published
        keys = [DEVELOPMENT, *(dataset.name for dataset in datasets[1:])]
        all_stays = {
            key: with_known_outcome(
                read_all_rows(each.table, key, bound, self.as_published, datasets[0])
            )
            for key, each in zip(keys, given, strict=True)
            if wanted.short_stays and is_feature_table(each.table)
        }
        if given[0].source is None:
            return OtherTables(all_stays=all_stays)
        sources = [(n, each) for n, each in enumerate(given) if each.source is not None]

        def each_set(
            table_of: Callable[[int, StudyInput], Table], published: bool
        ) -> dict[str, Dataset]:
            return {
                keys[n]: read_all_rows(table_of(n, each), keys[n], bound, published, datasets[0])
                for n, each in sources
            }

        def at_window(hours: int) -> dict[str, Dataset]:
            return each_set(lambda _, each: _table(each.extraction, hours), self.as_published)

        def otherwise_timed(number: int, each: StudyInput) -> Table:
            name = f"{_folder_name(number)}-{'as-published' if other else 'as-known'}"
            window = self._window(other)
            return _table(self._extract(each.source, name, [window], other), window)

        return OtherTables(
            all_stays=all_stays,
            windows={hours: at_window(hours) for hours in wanted.windows},
            other_timing=each_set(otherwise_timed, other) if wanted.timing else {},
            published_predictors=bound.as_published.extra_predictors,
            hourly_fluids={
                keys[n]: pd.read_parquet(each.extraction.hourly_fluids)
                for n, each in sources
                if wanted.hourly_fluids
            },
        )

    def _window(self, as_published: bool) -> float | str:
        return (as_published and self.study.as_published.window) or self.study.extraction.window

    def _extract(
        self, source: Any, name: str, windows: list[float | str], as_published: bool
    ) -> Extraction:
        extraction = extract(
            self.cohort,
            source,
            self.folder / name,
            windows=list(dict.fromkeys(windows)),
            settings=self.study.extraction.parameters,
            as_published=as_published,
            **self.options,
        )
        shutil.rmtree(self.folder / name / WORK_FOLDER)
        return extraction


def set_names(tables: Sequence[Table], chosen: Sequence[str | None]) -> list[str]:
    """Each set's own name if it was given one, or else its database's or its file's."""
    names: list[str] = []
    for number, (table, name) in enumerate(zip(tables, chosen, strict=True)):
        file, _, sheet = table.name.partition("#")
        usual = sheet or Path(file.removesuffix(".gz")).stem
        if "." not in file:  # a data frame
            usual = "external" if number else "derivation"
        name = name or (table.metadata and table.metadata.database) or usual
        name = f"{name} set" if name in RESERVED else name
        names.append(f"{name}-{number + 1}" if name in names else name)
    return names


def check_revisions(tables: Sequence[Table], names: Sequence[str]) -> None:
    first, *others = tables
    for table in others:
        pairs = {name: {first.revision(name), table.revision(name)} - {None} for name in names}
        if changed := [name for name, revisions in pairs.items() if len(revisions) > 1]:
            raise CohortwiseError(
                f"{first.name} and {table.name} were extracted under different definitions of "
                f"{', '.join(changed)}. Extract both again with this release."
            )


def _folder_name(number: int) -> str:
    return f"external-{number}" if number else DEVELOPMENT


def _table(extraction: Extraction, window: float | str) -> Table:
    table = read_table(extraction.tables[parse_window(window).name])
    table.name = f"{extraction.manifest['database']} {table.name}"
    return table


def _check_alike(tables: Sequence[Table], as_published: bool) -> None:
    extracted = [(table.name, about) for table in tables if (about := feature_metadata(table))]
    for name, about in extracted:
        if about.as_published != as_published:
            made, remedy = ("without", "Leave out") if as_published else ("with", "Add")
            raise CohortwiseError(
                f"{name} was extracted {made} --as-published. {remedy} that option here, or "
                "extract the table again."
            )
        if about.window != (first := extracted[0][1].window):
            raise CohortwiseError(
                f"{name} has the window {about.window}, and {extracted[0][0]} has {first}. "
                "Develop and validate on the same window."
            )
