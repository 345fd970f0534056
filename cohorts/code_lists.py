"""The CSV files of `codes/`, each of which SQL reads as a table of the same name."""

import csv
import io
import math
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from sqlglot import exp

from cohortwise.common.errors import CohortwiseError, did_you_mean

Value = str | int | float | bool | None
# A row is where it stands, for messages, and its cells by lower-case column name.
Row = tuple[str, Mapping[str, str | None]]
# Reads a file as users save it. It is told which columns hold numbers.
RowReader = Callable[[Path, Collection[str]], list[Row]]

# A column's name gives its type in every list. All others are text, which keeps leading zeros.
_TYPES = {
    **dict.fromkeys(["itemid", "icd_version", "hicl", "arteries", "priority"], "BIGINT"),
    **dict.fromkeys(["low", "high", "factor", "dose_above"], "DOUBLE"),
    **dict.fromkeys(["long_standing", "summarised", "per_kg", "in_units"], "BOOLEAN"),
}
NUMERIC_COLUMNS = frozenset(name for name, kind in _TYPES.items() if kind != "BOOLEAN")
TRUTHS = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}
_MOST_ROWS = 50_000


@dataclass(frozen=True)
class CodeList:
    name: str
    columns: tuple[str, ...]
    rows: tuple[dict[str, Value], ...]

    def select(self) -> exp.Select:
        tuples = [tuple(row.get(column) for column in self.columns) for row in self.rows]
        typed = [
            exp.cast(exp.column(column, quoted=True), _TYPES.get(column, "TEXT")).as_(
                column, quoted=True
            )
            for column in self.columns
        ]
        values = exp.values(tuples, self.name, self.columns)
        for identifier in values.args["alias"].columns:
            identifier.set("quoted", True)
        return exp.select(*typed, copy=False).from_(values, copy=False)


def bundled_rows(file: str, text: str) -> list[Row]:
    return [(file, row) for row in csv.DictReader(io.StringIO(text))]


def code_list(name: str, file: str, rows: list[Row]) -> CodeList:
    if not 0 < len(rows) <= _MOST_ROWS:
        raise CohortwiseError(f"{file} has {len(rows):,} rows. A list holds 1 to {_MOST_ROWS:,}.")
    return CodeList(name, tuple(rows[0][1]), tuple(_typed(row) for row in rows))


def extended(bundled: CodeList, file: str, rows: list[Row]) -> CodeList:
    """A bundled list with a user's rows. A row for a bundled measure changes the cells given."""
    own = code_list(bundled.name, file, rows)
    for column in own.columns:
        if column not in bundled.columns:
            raise CohortwiseError(
                f"{file}: {bundled.name} has no column {column}. Its columns are "
                f"{', '.join(bundled.columns)}.{did_you_mean(column, bundled.columns)}"
            )
    required = [c for c in bundled.columns if all(row[c] is not None for row in bundled.rows)]
    is_measures = bundled.name == "measures"
    merged: dict[Value, dict[str, Value]] = {
        row["measure"] if is_measures else position: row
        for position, row in enumerate(bundled.rows)
    }
    for (where, _), row in zip(rows, own.rows, strict=True):
        key = row.get("measure") if is_measures else where
        given = {column: value for column, value in row.items() if value is not None}
        merged[key] = {**merged.get(key, {"summarised": True} if is_measures else {}), **given}
        _require_complete(where, merged[key], required)
    return CodeList(bundled.name, bundled.columns, tuple(merged.values()))


def _require_complete(where: str, row: Mapping[str, Value], required: Iterable[str]) -> None:
    if empty := [column for column in required if row.get(column) is None]:
        raise CohortwiseError(f"{where}: {', '.join(empty)} must be given.")
    if float(row.get("low") or 0) > float(row.get("high") or math.inf):
        raise CohortwiseError(f"{where}: low is above high. Swap them.")
    if row.get("icd_version", 9) not in (9, 10):
        raise CohortwiseError(f"{where}: icd_version is {row['icd_version']}. Write 9 or 10.")
    for column in ("mimic_iv_chart", "mimic_iv_lab"):
        if not all(item.strip().isdigit() for item in str(row.get(column) or 0).split("|")):
            raise CohortwiseError(
                f"{where}: {column} is {row[column]}. Write item ids, with | between them."
            )


def _typed(row: Row) -> dict[str, Value]:
    where, cells = row
    return {column: _value(where, column, text) for column, text in cells.items()}


def _value(where: str, column: str, text: str | None) -> Value:
    kind = _TYPES.get(column)
    if not text or kind is None:
        return text or None
    try:
        if kind == "BOOLEAN":
            return TRUTHS[text.lower()]
        return int(text.removesuffix(".0")) if kind == "BIGINT" else float(text)
    except (KeyError, ValueError):
        wanted = {"BOOLEAN": "yes or no", "BIGINT": "a whole number", "DOUBLE": "a number"}[kind]
        raise CohortwiseError(f"{where}: {column} is {text}. Write {wanted}.") from None
