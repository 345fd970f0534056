"""Say which database a source is, and what in it is missing or damaged."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cohortwise.cohorts.extraction import breaches_in
from cohortwise.cohorts.storage import open_source
from cohortwise.cohorts.storage.base import TableCheck
from cohortwise.common.errors import CohortwiseError
from cohortwise.common.layouts import layouts
from cohortwise.common.progress import say
from cohortwise.common.resources import resources
from cohortwise.planning import catalog_for


@dataclass(frozen=True)
class Check:
    source: str
    """A name for the source that holds no password."""
    database: str
    title: str
    version: str
    synthetic: bool
    stays: int
    tables: dict[str, TableCheck]
    breaches: Sequence[str] = ()
    """Where the SQL of a user's own database breaks the contract."""

    @property
    def problems(self) -> list[str]:
        return [*(p for table in self.tables.values() for p in table.problems), *self.breaches]

    @property
    def ok(self) -> bool:
        return not self.problems

    def __str__(self) -> str:
        lines = [
            f"{self.source}: {self.title} ({self.version}), {self.stays:,} ICU stays",
            "",
            f"{'table':<20} {'rows':>12} {'expected':>12}  checksum",
            *map(_line, self.tables.values()),
            "",
            f"Problems found: {len(self.problems)}" if self.problems else "No problems found.",
            *(f"- {problem}" for problem in self.problems),
        ]
        return "\n".join(lines)


def check(
    source: str | os.PathLike[str],
    *,
    schemas: Sequence[str] | None = None,
    cache: str | os.PathLike[str] | None = None,
    definitions: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    memory: str | None = None,
) -> Check:
    """Check a PhysioNet folder, a DuckDB file or a postgresql:// address.

    Every table is counted. In a folder every row is read, and files are compared with
    SHA256SUMS.txt. Your own database's relations are held to the contract too. What is wrong is
    listed in the result; an error is raised only if the source cannot be opened or its table of
    stays cannot be read.

    Args:
        source, schemas, cache, definitions, jobs, memory: As for `extract`.
    """
    limits = resources(jobs, memory)
    with open_source(
        source,
        cache=Path(cache) if cache else None,
        schemas=schemas,
        among=layouts(definitions),
        resources=limits,
    ) as opened:
        say(f"Checking {opened.label}")
        found = Check(
            source=opened.label,
            database=opened.database,
            title=opened.layout.title,
            version=opened.version,
            synthetic=opened.synthetic,
            stays=opened.stays,
            tables={table: opened.check_table(table) for table in opened.layout.tables},
        )
        if not found.ok or opened.layout in layouts():
            return found
        try:
            catalog = catalog_for(opened.database, definitions, opened.absent_tables)
            return replace(found, breaches=breaches_in(catalog, opened, limits))
        except CohortwiseError as error:
            return replace(found, breaches=[str(error)])


def _line(table: TableCheck) -> str:
    unread = "not read" if table.problems else "absent"
    rows = unread if table.rows is None else f"{table.rows:,}"
    expected = "" if table.expected_rows is None else f"{table.expected_rows:,}"
    checksum = {True: "matches", False: "DIFFERS", None: ""}[table.checksum_matches]
    return f"{table.table:<20} {rows:>12} {expected:>12}  {checksum}".rstrip()
