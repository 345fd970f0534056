"""Say which database a source is, and what in it is missing or damaged."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cohortwise.cohorts.storage import open_source
from cohortwise.cohorts.storage.base import TableCheck
from cohortwise.common.layouts import layouts
from cohortwise.common.progress import say
from cohortwise.common.resources import resources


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

    @property
    def problems(self) -> list[str]:
        return [problem for table in self.tables.values() for problem in table.problems]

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
    SHA256SUMS.txt. What is wrong is listed in the result; an error is raised only if the source
    cannot be opened or its table of stays cannot be read.

    Args:
        source, schemas, cache, definitions, jobs, memory: As for `extract`.
    """
    with open_source(
        source,
        cache=Path(cache) if cache else None,
        schemas=schemas,
        among=layouts(definitions),
        resources=resources(jobs, memory),
    ) as opened:
        say(f"Checking {opened.label}")
        return Check(
            source=opened.label,
            database=opened.database,
            title=opened.layout.title,
            version=opened.version,
            synthetic=opened.synthetic,
            stays=opened.stays,
            tables={table: opened.check_table(table) for table in opened.layout.tables},
        )


def _line(table: TableCheck) -> str:
    unread = "not read" if table.problems else "absent"
    rows = unread if table.rows is None else f"{table.rows:,}"
    expected = "" if table.expected_rows is None else f"{table.expected_rows:,}"
    checksum = {True: "matches", False: "DIFFERS", None: ""}[table.checksum_matches]
    return f"{table.table:<20} {rows:>12} {expected:>12}  {checksum}".rstrip()
