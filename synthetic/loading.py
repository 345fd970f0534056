"""Loading downloads into a DuckDB file or Postgres, as the usual builds do: all or nothing."""

import csv
import glob
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb
from sqlglot import exp

from cohortwise.common.downloads import Download, find_downloads, uncompressed
from cohortwise.common.duckdb_session import hide_progress_bar, interruptible
from cohortwise.common.errors import CohortwiseError, first_line
from cohortwise.common.layouts import SYNTHETIC_TABLE, Layout, TableLayout, layouts, titles
from cohortwise.common.postgres import (
    connect,
    describe,
    explained_errors,
    is_other_address,
    is_postgres_address,
)
from cohortwise.common.progress import progress

if TYPE_CHECKING:
    from psycopg import Connection

_COPY_BYTES = 2**20


def check_target(target: str | os.PathLike[str]) -> None:
    """Fail now, and not after generating, if the databases could not be loaded there."""
    with _opened(os.fspath(target), keep=False) as database:
        _require_room(database, layouts())


def load_folder(folder: str | os.PathLike[str], target: str | os.PathLike[str]) -> list[str]:
    """Load the CSV files of each download in a folder, and name the tables made."""
    downloads = find_downloads(Path(folder), layouts())
    if not downloads:
        raise CohortwiseError(f"There is no {titles(layouts())} in {folder} to load.")
    files = [(d.layout.tables[table], d.file(table)) for d in downloads for table in d.copies]
    size = sum(file.stat().st_size for _, file in files)
    with _opened(os.fspath(target), keep=True) as database:
        _require_room(database, (download.layout for download in downloads))
        with progress(f"Loading {len(files)} tables into {database.label}", size) as advance:
            for schema in sorted({table.schema for table, _ in files} - database.schemas()):
                database.execute(f"CREATE SCHEMA {schema}")
            for table, file in files:
                columns = ", ".join(f'"{c.name}" {c.postgres_type}' for c in table.columns.values())
                database.execute(f"CREATE TABLE {_name(table)} ({columns})")
                database.copy(table, file)
                advance(file.stat().st_size)
            for download in downloads:
                _carry_mark(database, download)
    return [_name(table) for table, _ in files]


@dataclass(frozen=True)
class _Postgres:
    connection: "Connection[Any]"
    label: str

    def execute(self, statement: str) -> None:
        self.connection.execute(statement.encode())

    def schemas(self) -> set[str]:
        return {name for (name,) in self.connection.execute("SELECT nspname FROM pg_namespace")}

    def tables(self) -> set[str]:
        query = "SELECT relnamespace::regnamespace || '.' || lower(relname) FROM pg_class"
        return {name for (name,) in self.connection.execute(query)}

    def copy(self, table: TableLayout, file: Path) -> None:
        names = _header(table, file)
        # A pair of quotes stays an empty string in text, as in the usual builds.
        typed = [name for name in names if table.columns[name].postgres_type != "VARCHAR"]
        statement = (
            f"COPY {_name(table)} ({_quoted(names)}) FROM STDIN "
            f"(FORMAT csv, HEADER, FREEZE, FORCE_NULL ({_quoted(typed)}))"
        )
        with file.open("rb") as raw, self.connection.cursor().copy(statement.encode()) as copy:
            text = uncompressed(raw)
            while block := text.read(_COPY_BYTES):
                copy.write(block)
        self.execute(f"ANALYZE {_name(table)}")


@dataclass(frozen=True)
class _DuckDB:
    connection: duckdb.DuckDBPyConnection
    label: str

    def execute(self, statement: str) -> None:
        self.connection.execute(statement)

    def schemas(self) -> set[str]:
        return self._names("SELECT lower(schema_name) FROM information_schema.schemata")

    def tables(self) -> set[str]:
        return self._names(
            "SELECT lower(table_schema || '.' || table_name) FROM information_schema.tables"
        )

    def copy(self, table: TableLayout, file: Path) -> None:
        columns = _quoted(_header(table, file))
        self.execute(
            f"COPY {_name(table)} ({columns}) FROM {_literal(glob.escape(str(file)))} "
            """(FORMAT csv, HEADER, AUTO_DETECT false, DELIMITER ',', QUOTE '"', ESCAPE '"')"""
        )

    def _names(self, query: str) -> set[str]:
        return {name for (name,) in self.connection.execute(query).fetchall()}


@contextmanager
def _opened(target: str, *, keep: bool) -> Iterator[_Postgres | _DuckDB]:
    """One transaction, which is committed only if the block succeeds and `keep` is set."""
    if is_postgres_address(target):
        with (
            connect(target) as server,
            explained_errors(server),
            server.transaction(force_rollback=not keep),
        ):
            yield _Postgres(server, describe(server))
    elif is_other_address(target):
        raise CohortwiseError("--to takes a DuckDB file or a postgresql:// address.")
    else:
        with _duckdb_transaction(Path(target).expanduser().absolute(), keep=keep) as connection:
            yield _DuckDB(connection, target)


@contextmanager
def _duckdb_transaction(file: Path, *, keep: bool) -> Iterator[duckdb.DuckDBPyConnection]:
    new = [path for path in (file, *file.parents) if not path.exists()]
    committed = False
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with (
            duckdb.connect(config={"autoinstall_known_extensions": False}) as connection,
            interruptible(connection),
        ):
            connection.execute(f"ATTACH {_literal(str(file))} AS target (TYPE duckdb)")
            hide_progress_bar(connection)
            connection.execute("USE target; BEGIN")
            yield connection
            if keep:
                connection.commit()
                committed = True
    except (duckdb.Error, OSError) as error:
        raise CohortwiseError(
            f"Nothing was loaded into {file}: {first_line(error)}. Give --to a new file on a disk "
            "with room, or a DuckDB file that no other program has open."
        ) from error
    finally:
        if new and not committed:
            with suppress(OSError):
                for path in (file, file.with_name(f"{file.name}.wal")):
                    path.unlink(missing_ok=True)
                for folder in new[1:]:
                    folder.rmdir()


def _require_room(database: _Postgres | _DuckDB, layouts: Iterable[Layout]) -> None:
    """Any table of a layout is in the way: made-up rows must never sit beside real ones."""
    ours = {_name(table) for each in layouts for table in each.tables.values()}
    if present := sorted(ours & database.tables()):
        raise CohortwiseError(
            f"{database.label} already has {_some(present)}, and tables are never replaced. "
            "Give --to an empty database or a new file."
        )


def _carry_mark(database: _Postgres | _DuckDB, download: Download) -> None:
    if download.synthetic:
        schema = download.layout.tables[download.layout.stays_table].schema
        database.execute(
            f"CREATE TABLE IF NOT EXISTS {schema}.{SYNTHETIC_TABLE} AS "
            "SELECT 'Generated by cohortwise synth. No row describes a real patient.' AS note"
        )


def _header(table: TableLayout, file: Path) -> list[str]:
    with file.open("rb") as raw:
        line = uncompressed(raw).readline().decode("utf-8-sig", errors="replace")
    names = next(csv.reader([line.lower()]), [])
    if not names or not set(names) <= table.columns.keys():
        raise CohortwiseError(f"{file} is not a CSV file with the columns of {table.name}.")
    return names


def _name(table: TableLayout) -> str:
    return f"{table.schema}.{table.name}"


def _quoted(names: Iterable[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)


def _literal(text: str) -> str:
    return exp.Literal.string(text).sql("duckdb")


def _some(names: Sequence[str]) -> str:
    return names[0] + (f" and {len(names) - 1} more" if len(names) > 1 else "")
