"""A PhysioNet download, read where it lies: CSV through the cache, and parquet directly."""

import glob
import hashlib
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import duckdb
from sqlglot import exp

from cohortwise.cohorts.storage.address import Address
from cohortwise.cohorts.storage.base import BaseSource, require_one_database
from cohortwise.cohorts.storage.cache import Cache
from cohortwise.cohorts.storage.csv_file import CsvFile
from cohortwise.cohorts.storage.normalise import (
    NORMALISED,
    UTC_TIMESTAMP,
    StoredColumn,
    StoredTable,
    relation,
)
from cohortwise.cohorts.storage.scans import Scan
from cohortwise.cohorts.storage.schemas import stored_column
from cohortwise.cohorts.storage.workspace import Workspace
from cohortwise.common.downloads import Download, find_downloads
from cohortwise.common.errors import CohortwiseError, first_line
from cohortwise.common.progress import Advance, progress
from cohortwise.common.resources import Resources

_SCHEMA = "download"


class FolderSource(BaseSource):
    kind = "folder"
    dialect: Literal["duckdb"] = "duckdb"

    def __init__(
        self,
        download: Download,
        connection: duckdb.DuckDBPyConnection,
        workspace: Workspace,
        resources: Resources,
        cache_for: str = "",
    ) -> None:
        super().__init__(download.layout, str(download.root), download.synthetic)
        self.connection = connection
        self._download = download
        self._cache = Cache(workspace, download.root, cache_for)
        self._resources = resources
        self._counts: dict[str, int] = {}
        connection.execute(f"CREATE SCHEMA {_SCHEMA}")

    def _has(self, table: str) -> bool:
        return table in self._download.copies

    def _where(self, table: str) -> str:
        if not self._has(table):
            return self.layout.tables[table].file
        return self._download.copies[table][0].relative_to(self._download.root).as_posix()

    def _csv(self, table: str) -> CsvFile | None:
        """None for a parquet file."""
        path = self._download.file(table)
        if path.suffix.lower() == ".parquet":
            return None
        return CsvFile(path, self._where(table), self.layout.tables[table])

    def _columns(self, table: str) -> dict[str, StoredColumn]:
        if file := self._csv(table):
            return {name: StoredColumn(name, NORMALISED) for name in file.header.names}
        with self._reading_parquet(table) as rows:
            described = self.connection.execute(f"DESCRIBE FROM {rows}").fetchall()
        return {
            name.lower(): stored_column(name, UTC_TIMESTAMP if "TIME ZONE" in kind else kind)
            for name, kind, *_ in described
        }

    def _count(self, table: str) -> int:
        if table not in self._counts:
            if file := self._csv(table):
                rows = self._cache.rows(file)
                self._counts[table] = (
                    self._read_whole(file, lambda _: None) if rows is None else rows
                )
            else:
                self._counts[table] = self._count_parquet(table, "COUNT(*)")
        return self._counts[table]

    def _thorough_count(self, table: str) -> int:
        file = self._csv(table)
        if file is None:
            return self._count_parquet(table, "COUNT(*), MAX(COLUMNS(*))")  # reads every value
        with progress(f"Reading {file.name}", file.path.stat().st_size) as advance:
            return self._read_whole(file, advance)

    def _checksum_matches(self, table: str) -> bool | None:
        listed = self._checksums.get(self._where(table).lower())
        path = self._download.copies[table][0]
        if listed is None or not os.access(path, os.R_OK):
            return None
        with path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest() == listed

    def _describe(self, table: str) -> dict[str, Any]:
        described = {"rows": self._count(table), "bytes": self._download.file(table).stat().st_size}
        if file := self._csv(table):
            return described | {"sha256_of_ends": file.sample_digest()}
        return described

    def _relations(self, scans: Sequence[Scan]) -> dict[str, exp.Select]:
        wanted = [(file, scan) for scan in scans if (file := self._csv(scan.table))]
        entries = self._cache.entries(wanted, self._convert)
        selects = {}
        for scan in scans:
            if entry := entries.get(scan.table):
                self._counts[scan.table] = entry.rows
                files = entry.parts
                columns = {name: StoredColumn(name, NORMALISED) for name in scan.columns_read}
                scan = replace(scan, keep=None) if entry.scan.keep == scan.keep else scan
            else:
                files, columns = [self._download.file(scan.table)], self._columns(scan.table)
            view = StoredTable(_SCHEMA, scan.table, columns)
            self.connection.execute(
                f"CREATE OR REPLACE VIEW {view.reference.sql('duckdb')} AS FROM {_parquet(files)}"
            )
            selects[scan.table] = relation(
                self.layout.tables[scan.table], view, scan, cast_ids=True
            )
        return selects

    def _value(self, query: exp.Select) -> Any:
        return self.connection.execute(query.sql("duckdb")).fetchall()[0][0]

    def _read_whole(self, file: CsvFile, advance: Advance) -> int:
        columns = frozenset(file.header.names).intersection(file.table.columns)
        return self._convert(file, Scan(file.table.name, columns), None, advance)

    def _convert(self, file: CsvFile, scan: Scan, folder: Path | None, advance: Advance) -> int:
        _import_polars(self._resources.jobs)
        from cohortwise.cohorts.storage.streaming import stream

        return stream(file, scan, folder, self._resources, advance)

    def _count_parquet(self, table: str, aggregates: str) -> int:
        with self._reading_parquet(table) as rows:
            return int(self.connection.execute(f"SELECT {aggregates} FROM {rows}").fetchall()[0][0])

    @contextmanager
    def _reading_parquet(self, table: str) -> Iterator[str]:
        try:
            yield _parquet([self._download.file(table)])
        except duckdb.Error as error:
            raise CohortwiseError(
                f"{self._where(table)} cannot be read: {first_line(error)}. "
                "It is probably incomplete or damaged: make the file again."
            ) from error

    @cached_property
    def _checksums(self) -> dict[str, str]:
        file = self._download.root / "SHA256SUMS.txt"
        text = file.read_text(encoding="utf-8-sig", errors="replace") if file.is_file() else ""
        pairs = [line.lower().split(maxsplit=1) for line in text.splitlines()]
        return {pair[1].strip().lstrip("*./"): pair[0] for pair in pairs if len(pair) == 2}


def find_download(address: Address) -> Download:
    folder = Path(address.location)
    found = find_downloads(folder, address.layouts)
    marks = (f"{each.title}'s {each.tables[each.stays_table].file}" for each in address.layouts)
    hint = f"Give the folder that holds {', or '.join(marks)}."
    require_one_database([each.layout for each in found], address.layouts, str(folder), hint)
    download = found[0]
    if len(found) > 1:
        raise CohortwiseError(
            f"{folder} holds {download.layout.title} more than once. Give one of: "
            + ", ".join(str(each.root) for each in found)
        )
    release = download.root.resolve().name.rpartition("-")[2]  # 3.0 or name-3.0
    if fault := download.layout.refused_releases.get(release):
        raise CohortwiseError(
            f"{download.root} is {download.layout.title} {release}, which {fault}. "
            "Results would be silently missing: fetch the newer release."
        )
    return download


def _parquet(files: Sequence[Path]) -> str:
    names = exp.array(*(exp.Literal.string(glob.escape(str(file))) for file in files))
    return f"read_parquet({names.sql('duckdb')}, hive_partitioning = false)"


def _import_polars(jobs: int) -> None:
    """polars is slow to import, and sizes its pool of threads once, from the environment."""
    if "polars" in sys.modules or "POLARS_MAX_THREADS" in os.environ:
        return
    os.environ["POLARS_MAX_THREADS"] = str(jobs)
    try:
        import polars

        polars.thread_pool_size()
    finally:
        del os.environ["POLARS_MAX_THREADS"]
