"""A DuckDB file, attached read-only."""

from collections.abc import Sequence
from typing import Any, Literal

import duckdb
from sqlglot import exp

from cohortwise.cohorts.storage.address import Address
from cohortwise.cohorts.storage.scans import Scan
from cohortwise.cohorts.storage.schemas import DatabaseSource, find_install, known_table_names
from cohortwise.common.errors import CohortwiseError, first_line

_ALIAS = "cohortwise_source"
_CATALOG = f"""
SELECT schema_name, table_name, column_name, data_type
FROM duckdb_columns() WHERE database_name = '{_ALIAS}'
"""


class DuckDBFileSource(DatabaseSource):
    kind = "duckdb"
    dialect: Literal["duckdb"] = "duckdb"

    def __init__(
        self,
        address: Address,
        schemas: Sequence[str] | None,
        connection: duckdb.DuckDBPyConnection,
    ) -> None:
        self.connection = connection
        label = address.location
        try:
            file = exp.Literal.string(address.location).sql("duckdb")
            connection.execute(f"ATTACH {file} AS {_ALIAS} (TYPE duckdb, READ_ONLY)")
            rows = connection.execute(_CATALOG).fetchall()
        except duckdb.Error as error:
            raise CohortwiseError(
                f"{label} cannot be opened: {first_line(error)}. Close any program that is "
                "writing to it; if there is none, the file is damaged and must be built again."
            ) from error
        known = set(known_table_names(address.layouts))
        catalog = [row for row in rows if row[1].lower() in known]
        super().__init__(find_install(catalog, address.layouts, schemas, label), label)

    def _value(self, query: exp.Select) -> Any:
        try:
            return self.connection.execute(_attached(query).sql("duckdb")).fetchall()[0][0]
        except duckdb.Error as error:
            raise CohortwiseError(
                f"{self.label} cannot be read: {first_line(error)}. Build the file again."
            ) from error

    def _thorough_count(self, table: str) -> int:
        """Reading every value has DuckDB test the checksum of each block."""
        everything = exp.select("COUNT(*)", "MAX(COLUMNS(*))", dialect="duckdb")
        return int(self._value(everything.from_(self._install.tables[table].reference)))

    def _relations(self, scans: Sequence[Scan]) -> dict[str, exp.Select]:
        return {scan.table: _attached(self._relation(scan, cast_ids=True)) for scan in scans}


def _attached(query: exp.Select) -> exp.Select:
    for table in query.find_all(exp.Table):
        table.set("catalog", exp.to_identifier(_ALIAS))
    return query
