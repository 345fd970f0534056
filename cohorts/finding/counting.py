"""The queries of a search that run in the source. What the user typed is in none of them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import sqlglot
from sqlglot import exp

from cohortwise.cohorts.compile.binding import Binder, redirect
from cohortwise.cohorts.compile.definition import DIALECT, Definition
from cohortwise.cohorts.compile.steps import Step
from cohortwise.cohorts.engines.duckdb_runner import create_table
from cohortwise.cohorts.finding.searches import Search
from cohortwise.cohorts.storage import Source
from cohortwise.cohorts.storage.scans import RowFilter, Scan

# An item's id, and its ICD version if it has one.
Key = tuple[str, int | None]

_ITEM = {"id": "TEXT", "icd_version": "BIGINT", "label": "TEXT", "words": "TEXT", "codes": "TEXT"}
_ROW = {"id": "TEXT", "icd_version": "BIGINT", "stay_id": "BIGINT", "unit": "TEXT"}
# `size` is the power of ten at or beyond a value, so that memory follows stays and not rows.
# 2.302585093 is just over ln(10), so that rounding cannot push 1000 beyond itself.
_COUNTS = """
WITH held AS MATERIALIZED (
    SELECT DISTINCT
        id, icd_version, stay_id, unit,
        CASE
            WHEN value = 0 THEN 0
            WHEN abs(value) < 1e30 THEN sign(value) * power(10, ceil(ln(abs(value)) / 2.302585093))
        END AS size
    FROM matched
)
SELECT id, icd_version, CAST(NULL AS TEXT), CAST(NULL AS DOUBLE), count(DISTINCT stay_id)
FROM held GROUP BY id, icd_version
UNION ALL
SELECT id, icd_version, unit, NULL, count(DISTINCT stay_id)
FROM held WHERE unit IS NOT NULL GROUP BY id, icd_version, unit
UNION ALL
SELECT id, icd_version, NULL, size, count(DISTINCT stay_id)
FROM held WHERE size IS NOT NULL GROUP BY id, icd_version, size
"""


@dataclass
class Counts:
    """Stays: in all, by the unit that their rows state, and by the size of their values."""

    stays: int = 0
    units: dict[str, int] = field(default_factory=dict)
    sizes: dict[float, int] = field(default_factory=dict)


class Counter:
    def __init__(self, source: Source, binder: Binder, searches: Sequence[Search]) -> None:
        self._source = source
        self._binder = binder
        self._queries = [query for search in searches for query in (search.items, search.rows)]
        self._raw: dict[str, exp.Select] = {}
        self._open(self._scan(table) for search in searches for table in search.items.reads)

    def items(self, search: Search) -> list[tuple[Any, ...]]:
        """Each has an id, an ICD version, a label, further words and codes."""
        query = self._typed(search.items, _ITEM)
        return self._fetch(query.where("id IS NOT NULL", copy=False), search.items)

    def prepare(self, wanted: Iterable[tuple[Search, Collection[str]]]) -> None:
        """Open the tables that are to be counted. Of a chart, only the items that matched."""
        self._open(
            self._scan(table, self._filter(search, ids) if table == search.table else None)
            for search, ids in wanted
            for table in search.rows.reads
        )

    def counts(self, search: Search, ids: Collection[str]) -> dict[Key, Counts]:
        rows = self._typed(search.rows, _ROW | {"value": "DOUBLE"})
        matched = exp.select("*").from_(rows.subquery("typed", copy=False), copy=False)
        query = sqlglot.parse_one(_COUNTS, read=DIALECT)
        assert isinstance(query, exp.Query)
        matched.where(exp.column("id").isin(*sorted(ids)), copy=False)
        found: dict[Key, Counts] = defaultdict(Counts)
        for item, version, unit, size, stays in self._fetch(
            redirect(query, {"matched": matched}), search.rows
        ):
            if unit is not None:
                found[item, version].units[unit] = stays
            elif size is not None:
                found[item, version].sizes[size] = stays
            else:
                found[item, version].stays = stays
        return found

    def _open(self, scans: Iterable[Scan]) -> None:
        new: dict[str, Scan] = {}
        for scan in (scan for scan in scans if scan.table not in self._raw):
            new[scan.table] = scan.union(new.get(scan.table, scan))
        self._raw |= self._source.relations(list(new.values()))

    def _scan(self, table: str, keep: RowFilter | None = None) -> Scan:
        named = {
            name.name
            for query in self._queries
            if table in query.reads
            for name in query.query.find_all(exp.Identifier)
        }
        return Scan(
            table, frozenset(named & self._source.layout.tables[table].columns.keys()), keep
        )

    def _filter(self, search: Search, ids: Collection[str]) -> RowFilter | None:
        layout = self._source.layout
        item = next(c for c in search.rows.query.selects if c.output_name == "id").unalias()
        column = layout.tables[search.table].columns.get(item.name)
        if not (isinstance(item, exp.Column) and column and column.name in layout.item_columns):
            return None
        if column.kind == "integer":
            return RowFilter(column.name, frozenset(map(int, ids)))
        return RowFilter(column.name, frozenset(ids))

    def _typed(self, definition: Definition, types: dict[str, str]) -> exp.Select:
        """With every column, since most are optional."""
        query = redirect(self._binder.bind(definition), self._raw)
        columns = [
            exp.cast(exp.column(n) if n in definition.columns else exp.null(), kind).as_(n)
            for n, kind in types.items()
        ]
        return exp.select(*columns).from_(query.subquery("declared", copy=False), copy=False)

    def _fetch(self, query: exp.Query, definition: Definition) -> list[tuple[Any, ...]]:
        if self._source.dialect == "postgres":
            return self._source.fetch(query)
        connection = self._source.connection
        create_table(connection, Step("answer", query, (), definition))
        rows = connection.table("answer").fetchall()
        connection.execute("DROP TABLE answer")
        return rows
