"""A Postgres server, on which nothing but SELECT is needed and nothing is left behind."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from sqlglot import exp

from cohortwise.cohorts.storage.address import Address
from cohortwise.cohorts.storage.scans import Scan
from cohortwise.cohorts.storage.schemas import DatabaseSource, find_install, known_table_names
from cohortwise.common.errors import CohortwiseError
from cohortwise.common.postgres import describe, explained_errors

if TYPE_CHECKING:
    from psycopg import Connection, Cursor

# pg_catalog, unlike information_schema, also lists what the role may not read.
_CATALOG = """
SELECT nspname, relname, attname, format_type(atttypid, NULL)
FROM pg_class
JOIN pg_namespace ON pg_namespace.oid = relnamespace
JOIN pg_attribute ON attrelid = pg_class.oid AND attnum > 0 AND NOT attisdropped
WHERE lower(relname) = ANY(%s) AND relkind IN ('r', 'p', 'v', 'm', 'f') AND relpersistence <> 't'
ORDER BY nspname, relname DESC, attnum
"""
_INDEXED = """
SELECT lower(attname)
FROM pg_index
JOIN pg_class ON pg_class.oid = indexrelid
JOIN pg_am ON pg_am.oid = relam
JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[0]
WHERE indrelid = %s::regclass AND indisvalid AND indpred IS NULL AND amname = 'btree'
    AND format_type(atttypid, NULL) IN ('smallint', 'integer', 'bigint')
"""
# Some builds split large tables into partitions, or into tables that inherit.
_ESTIMATE = """
WITH RECURSIVE family (oid) AS (
    SELECT %s::regclass::oid
    UNION ALL
    SELECT inhrelid FROM pg_inherits JOIN family ON inhparent = family.oid
)
SELECT sum(greatest(reltuples, 0)::float8) FROM pg_class JOIN family USING (oid)
WHERE relkind <> 'p'
"""
# The planner misjudges the windows, and would loop over the large tables or sort them.
PLANNER_SETTINGS = {
    "enable_nestloop": "off",
    "enable_mergejoin": "off",
    "jit": "off",
    "work_mem": "128MB",
}
# How text is read and how values are written, whatever the server's defaults.
_FORMAT_SETTINGS = {
    "extra_float_digits": "3",
    "DateStyle": "ISO, YMD",
    "standard_conforming_strings": "on",
}
_SETTINGS = "; ".join(
    f"SET LOCAL {name} = '{value}'" for name, value in (PLANNER_SETTINGS | _FORMAT_SETTINGS).items()
)
_QUICK_TO_COUNT = 2_000_000
_ESTIMATE_TOLERANCE = 0.02


class PostgresSource(DatabaseSource):
    kind = "postgres"
    dialect: Literal["postgres"] = "postgres"

    def __init__(
        self, address: Address, schemas: Sequence[str] | None, connection: "Connection[Any]"
    ) -> None:
        self._connection = connection
        connection.read_only = True
        with self._transaction() as cursor:
            catalog = cursor.execute(_CATALOG, [known_table_names(address.layouts)]).fetchall()
        label = describe(connection)
        super().__init__(find_install(catalog, address.layouts, schemas, label), label)

    def copy_csv(self, query: str, file: Path) -> None:
        """Write a query's rows as CSV with a header, in which NULL is bare and '' is quoted."""
        statement = f"COPY (\n{query.strip().rstrip(';')}\n) TO STDOUT (FORMAT csv, HEADER)"
        whole = False
        try:
            with file.open("wb") as stream, self._transaction() as cursor:
                self._stop_when_abandoned()
                try:
                    with cursor.copy(statement.encode()) as copy:
                        stream.writelines(copy)
                finally:
                    self._drop_if_busy()
            whole = True
        except OSError as error:
            raise CohortwiseError(
                f"{file} could not be written: {error.strerror}. Check that its disk has room."
            ) from error
        finally:
            if not whole:
                file.unlink(missing_ok=True)

    def fetch(self, query: exp.Query) -> list[tuple[Any, ...]]:
        """The rows of a query that may take long, and gives few."""
        with self._transaction() as cursor:
            self._stop_when_abandoned()
            return cursor.execute(query.sql("postgres", comments=False).encode()).fetchall()

    def indexed_columns(self, table: str) -> set[str]:
        """The columns by which a table's rows can be looked up."""
        if not self._has(table):
            return set()
        name = self._install.tables[table].reference.sql("postgres")
        with self._transaction() as cursor:
            return {column for (column,) in cursor.execute(_INDEXED, [name]).fetchall()}

    @contextmanager
    def _transaction(self) -> Iterator["Cursor[Any]"]:
        connection = self._connection
        with explained_errors(connection), connection.transaction(), connection.cursor() as cursor:
            cursor.execute(_SETTINGS)
            yield cursor

    def _stop_when_abandoned(self) -> None:
        """Have the server notice a killed client, as most can from Postgres 14 on."""
        from psycopg.errors import InvalidParameterValue, UndefinedObject

        with suppress(InvalidParameterValue, UndefinedObject), self._connection.transaction():
            self._connection.execute("SET LOCAL client_connection_check_interval = '2s'")

    def _drop_if_busy(self) -> None:
        """psycopg cancels an interrupted COPY, but one that was sending rows cannot roll back."""
        if self._connection.info.transaction_status.name == "ACTIVE":
            try:
                self._connection.cancel_safe()
            finally:
                self._connection.close()

    def _value(self, query: exp.Select) -> Any:
        with self._transaction() as cursor:
            return cursor.execute(query.sql("postgres").encode()).fetchall()[0][0]

    def _relations(self, scans: Sequence[Scan]) -> dict[str, exp.Select]:
        return {scan.table: self._relation(scan, cast_ids=False) for scan in scans}

    def _quick_count(self, table: str) -> int:
        """Counting a large table is a scan, so it is done only if the table looks wrong."""
        rows = exp.select("1").from_(self._install.tables[table].reference)
        if not self._value(exp.select(exp.Exists(this=rows))):
            return 0
        expected = self._expected(table)
        if expected is None:
            return max(1, self._estimate(table))
        looks_whole = abs(self._estimate(table) - expected) <= _ESTIMATE_TOLERANCE * expected
        return expected if looks_whole and expected > _QUICK_TO_COUNT else self._count(table)

    def _estimate(self, table: str) -> int:
        name = self._install.tables[table].reference.sql("postgres")
        with self._transaction() as cursor:
            return int(cursor.execute(_ESTIMATE, [name]).fetchall()[0][0] or 0)

    def _describe(self, table: str) -> dict[str, Any]:
        if table in self._counts:
            return {"rows": self._counts[table]}
        return {"estimated_rows": self._estimate(table)}
