"""The SELECT that gives a raw table the same types and values whatever holds it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from sqlglot import exp

from cohortwise.cohorts.storage.scans import Scan
from cohortwise.common.errors import CohortwiseError
from cohortwise.common.layouts import Column, Kind, Layout, TableLayout

# Stands for the type of a column in the cache, which is already as it should be.
NORMALISED = "normalised"
# Stands for a parquet timestamp that is marked as UTC, which is how R writes the files' times.
UTC_TIMESTAMP = "utc timestamp"

_TYPES: dict[Kind, str] = {
    "integer": "BIGINT",
    "double": "DOUBLE",
    "text": "TEXT",
    "timestamp": "TIMESTAMP",
    "date": "DATE",
}
_INTEGERS = {"tinyint", "smallint", "integer", "bigint", "uinteger", "ubigint", "hugeint"}
_EXACT_NUMBERS = _INTEGERS | {"numeric", "decimal", "double", "double precision"}
_NUMBERS = _EXACT_NUMBERS | {"real", "float"}
_TEXTS = {"text", "varchar", "character varying", "character"}
_TIMES = {"timestamp", "timestamp without time zone", "date", "timestamp_ns", "timestamp_ms"}
_FIT: dict[Kind, set[str]] = {
    "integer": {"bigint"},
    "double": {"double", "double precision"},
    "text": set(),
    "timestamp": {"timestamp", "timestamp without time zone"},
    "date": {"date"},
}
_CASTABLE: dict[Kind, set[str]] = {
    "integer": _NUMBERS,
    "double": _EXACT_NUMBERS,
    "text": set(),
    "timestamp": _TIMES,
    "date": _TIMES,
}


@dataclass(frozen=True)
class StoredColumn:
    name: str
    type: str
    """As the engine names it, in lower case and without a length or precision."""


@dataclass(frozen=True)
class StoredTable:
    schema: str
    name: str
    columns: dict[str, StoredColumn]
    """By lower-case name."""

    @property
    def reference(self) -> exp.Table:
        return exp.table_(self.name, db=self.schema, quoted=True)


def relation(
    declared: TableLayout, stored: StoredTable, scan: Scan, *, cast_ids: bool
) -> exp.Select:
    """Rows outside the scan's filter are left out, so that all sources give the same rows."""

    def value(name: str) -> exp.Expr:
        column, found = declared.columns[name], stored.columns[name]
        reference = exp.column(found.name, quoted=True)
        if not cast_ids and _is_id(column) and found.type in _INTEGERS:
            return reference
        return _normalised(reference, column, found.type)

    columns = [value(name).as_(name, quoted=True) for name in _in_order(declared, scan)]
    select = exp.select(*columns).from_(stored.reference)
    if scan.keep is None:
        return select
    values = sorted(scan.keep.values)
    return select.where(value(scan.keep.column).isin(*values) if values else exp.false())


def portable_relation(
    layout: Layout, scan: Scan, schemas: Sequence[str] | None = None
) -> exp.Select:
    """The same values as a source's relation, whichever usual build holds the table."""
    declared = layout.tables[scan.table]
    columns = []
    for name in _in_order(declared, scan):
        column, reference = declared.columns[name], exp.column(name)
        if _is_id(column):
            columns.append(reference.as_(name))
        elif column.kind in ("text", "double"):  # any double may be a REAL in some build
            columns.append(_normalised(reference, column, "unknown").as_(name))
        else:
            columns.append(exp.cast(reference, _TYPES[column.kind]).as_(name))
    schema = _schema_among(schemas, declared) if schemas else declared.schema
    table = exp.Table(
        this=exp.to_identifier(declared.name),
        db=exp.to_identifier(schema, quoted=True if schema != schema.lower() else None),
    )
    return exp.select(*columns).from_(table)


def empty_relation(declared: TableLayout) -> exp.Select:
    nulls = (
        exp.cast(exp.null(), _TYPES[column.kind]).as_(name, quoted=True)
        for name, column in declared.columns.items()
    )
    return exp.select(*nulls).where(exp.false())


def type_fault(column: Column, stored: StoredColumn) -> str | None:
    """Why a stored type has lost what the files held, if it has."""
    if re.fullmatch(r"icd\d*_code", column.name) and stored.type in _NUMBERS:
        return "as a number, which loses leading zeros. Load it again as text"
    if stored.type == "timestamp with time zone":
        return "with a time zone, which shifts its hours. Load it again as TIMESTAMP"
    return None


def _normalised(reference: exp.Column, column: Column, stored: str) -> exp.Expr:
    wanted = _TYPES[column.kind]
    if stored == NORMALISED or stored in _FIT[column.kind]:
        return reference
    if stored == UTC_TIMESTAMP:
        return exp.cast(exp.AtTimeZone(this=reference, zone=exp.Literal.string("UTC")), wanted)
    if stored in _CASTABLE[column.kind]:
        return exp.cast(reference, wanted)
    # By way of its text a REAL 0.1 stays 0.1, where a plain cast gives 0.10000000149.
    text: exp.Expr = reference if stored in _TEXTS else exp.cast(reference, "TEXT")
    if column.kind == "double" and stored in ("real", "float", "unknown"):
        return exp.cast(text, wanted)
    # The engines differ on what else a bare TRIM removes.
    trimmed = exp.Trim(this=text, expression=exp.Literal.string(" "))
    cleaned = exp.Nullif(this=trimmed, expression=exp.Literal.string(""))
    if column.kind != "text":
        return exp.cast(cleaned, wanted)
    if column.booleans and stored not in _TEXTS:
        true, false = map(exp.Literal.string, column.booleans)
        return exp.case(text.copy()).when("'true'", true).when("'false'", false).else_(cleaned)
    return cleaned


def _is_id(column: Column) -> bool:
    """Ids are joined and never computed with, and a cast would hide them from an index."""
    return column.kind == "integer" and column.name.endswith("id")


def _in_order(declared: TableLayout, scan: Scan) -> list[str]:
    return [name for name in declared.columns if name in scan.columns]


def _schema_among(schemas: Sequence[str], declared: TableLayout) -> str:
    if len(schemas) == 1:
        return schemas[0]
    module = declared.file.partition("/")[0]
    named = [schema for schema in schemas if module in schema.lower()]
    if len(named) != 1:
        raise CohortwiseError(
            f"Without a database to look in, it is unclear which of {', '.join(schemas)} holds "
            f"{declared.name}. Give one --schema, or one for each of its folders, named after it."
        )
    return named[0]
