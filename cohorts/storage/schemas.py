"""Finding a database's tables among the schemas of a DuckDB file or a Postgres server."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sqlglot import exp

from cohortwise.cohorts.storage.base import BaseSource, require_one_database
from cohortwise.cohorts.storage.normalise import StoredColumn, StoredTable, relation
from cohortwise.cohorts.storage.scans import Scan
from cohortwise.common.errors import CohortwiseError, did_you_mean
from cohortwise.common.layouts import SYNTHETIC_TABLE, Layout, Layouts, titles

CatalogRow = tuple[str, str, str, str]  # schema, table, column, type


@dataclass(frozen=True)
class Install:
    layout: Layout
    schemas: Sequence[str]
    tables: dict[str, StoredTable]


class DatabaseSource(BaseSource):
    def __init__(self, install: Install, label: str) -> None:
        super().__init__(install.layout, label, SYNTHETIC_TABLE in install.tables)
        self._install = install
        self._counts: dict[str, int] = {}

    def _has(self, table: str) -> bool:
        return table in self._install.tables

    def _where(self, table: str) -> str:
        if stored := self._install.tables.get(table):
            return f"{stored.schema}.{stored.name}"
        return f"The table {table} (sought in {', '.join(self._install.schemas)}; see --schema)"

    def _columns(self, table: str) -> dict[str, StoredColumn]:
        return self._install.tables[table].columns

    def _count(self, table: str) -> int:
        if table not in self._counts:
            query = exp.select("COUNT(*)").from_(self._install.tables[table].reference)
            self._counts[table] = int(self._value(query))
        return self._counts[table]

    def _relation(self, scan: Scan, *, cast_ids: bool) -> exp.Select:
        declared, stored = self.layout.tables[scan.table], self._install.tables[scan.table]
        return relation(declared, stored, scan, cast_ids=cast_ids)


def known_table_names(among: Layouts) -> list[str]:
    return [SYNTHETIC_TABLE, *(table for each in among for table in each.tables)]


def stored_column(name: str, type_name: str) -> StoredColumn:
    return StoredColumn(name, re.sub(r"\(.*\)", "", type_name).lower())


def find_install(
    catalog: Iterable[CatalogRow], among: Layouts, schemas: Sequence[str] | None, label: str
) -> Install:
    by_schema: dict[str, dict[str, StoredTable]] = {}
    for schema, table, column, type_name in catalog:
        tables = by_schema.setdefault(schema, {})
        stored = tables.setdefault(table.lower(), StoredTable(schema, table, {}))
        if stored.name == table:
            stored.columns[column.lower()] = stored_column(column, type_name)
    named = [_real_name(schema, by_schema, label, among) for schema in schemas or []]
    homes = [
        (each, schema)
        for each in among
        for schema in named or sorted(by_schema)
        if (stays := by_schema[schema].get(each.stays_table)) and each.stay_column in stays.columns
    ]
    marks = (f"a table {each.stays_table} with a column {each.stay_column}" for each in among)
    hint = f"cohortwise looks for {', or '.join(marks)}, in {', '.join(named) or 'every schema'}."
    require_one_database([each for each, _ in homes], among, label, hint)
    found = homes[0][0]
    searched = named or _with_companions(_one_home(homes, label), found.modules, by_schema)
    tables = {name: table for each in reversed(searched) for name, table in by_schema[each].items()}
    return Install(found, searched, tables)


def _real_name(schema: str, existing: Iterable[str], label: str, among: Layouts) -> str:
    matches = [name for name in existing if name.lower() == schema.lower()]
    if not matches:
        raise CohortwiseError(
            f"{label} has no schema {schema} with tables of {titles(among)}."
            + did_you_mean(schema, existing)
        )
    return schema if schema in matches else matches[0]


def _one_home(homes: Sequence[tuple[Layout, str]], label: str) -> str:
    """A user's own copy of the stays table does not outrank the usual schema."""
    names = [schema for each, schema in homes if schema.lower() in each.schemas]
    names = names or [schema for _, schema in homes]
    if len(names) > 1:
        raise CohortwiseError(
            f"{label} holds {homes[0][0].title} more than once: in {', '.join(names)}. "
            "Name each schema to read with --schema."
        )
    return names[0]


def _with_companions(home: str, modules: Sequence[str], existing: Iterable[str]) -> list[str]:
    """v3_icu goes with v3_hosp only, so that two releases are never mixed."""
    if not modules:
        return [home]
    before, found, after = home.lower().rpartition(modules[0])
    companions = [before + module + after for module in modules[1:]] if found else []
    return [home, *(schema for schema in existing if schema.lower() in companions)]
