"""Raw tables from a download, a DuckDB file or Postgres, with the same values from each."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from cohortwise.cohorts.storage.address import is_source, parse_address
from cohortwise.cohorts.storage.duckdb_file import DuckDBFileSource
from cohortwise.cohorts.storage.engine import open_engine
from cohortwise.cohorts.storage.folder import FolderSource, find_download
from cohortwise.cohorts.storage.server import PostgresSource
from cohortwise.cohorts.storage.workspace import open_workspace
from cohortwise.common.arguments import as_list
from cohortwise.common.layouts import Layouts, layouts
from cohortwise.common.postgres import connect
from cohortwise.common.resources import Resources

__all__ = ["Source", "is_source", "open_source"]

# `dialect` tells them apart: "duckdb" has `connection`, and "postgres" has `copy_csv`.
Source = FolderSource | DuckDBFileSource | PostgresSource


@contextmanager
def open_source(
    address: str | os.PathLike[str],
    *,
    cache: Path | None = None,
    cache_for: str = "",
    schemas: Sequence[str] | None = None,
    among: Layouts | None = None,
    resources: Resources,
) -> Iterator[Source]:
    """Open a source to read. `schemas` applies to databases, and `cache` to all but Postgres.

    A command that reads other rows than extractions do names itself in `cache_for`. Its entries are
    kept apart, so that theirs stay small.
    """
    parsed, schemas = parse_address(address, among or layouts()), as_list(schemas)
    if parsed.kind == "postgres":
        with connect(parsed.location) as server:
            yield PostgresSource(parsed, schemas, server)
        return
    download = find_download(parsed) if parsed.kind == "folder" else None
    with (
        open_workspace(cache) as workspace,
        open_engine(resources, workspace.spill, parsed.location) as connection,
    ):
        if download:
            yield FolderSource(download, connection, workspace, resources, cache_for)
        else:
            yield DuckDBFileSource(parsed, schemas, connection)
