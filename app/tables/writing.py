"""A user's table, written again with new columns."""

import gzip
import io
import re
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

import polars as pl
import xlsxwriter
from numpy.typing import ArrayLike
from xlsxwriter.exceptions import FileCreateError

from cohortwise.common.errors import CohortwiseError
from cohortwise.common.spreadsheets import FORMULA, HARMLESS, defused
from cohortwise.tables.numbers import marks_in
from cohortwise.tables.table import Table

_EXCEL_ROWS, _EXCEL_COLUMNS = 1_048_575, 16_384
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?([eE]-[0-9]+)?")
_COLUMN_WIDTH = 16  # room for a date and time


def write_table(table: Table, added: Mapping[str, ArrayLike], path: Path) -> None:
    """The format follows the name. Text never becomes a formula in a spreadsheet."""
    cells = table.extended(added)
    headings = [table.grid.headings.get(column, column) for column in cells.columns]
    name = path.name.lower()
    if name.endswith(".parquet"):
        cells.write_parquet(content := io.BytesIO())  # polars has its own errors for a full disk
        path.write_bytes(content.getbuffer())
    elif name.endswith(".xlsx"):
        _write_workbook(table, _flat(cells, path), headings, path)
    elif name.removesuffix(".gz").endswith((".csv", ".tsv", ".txt")):
        _write_text(table, _flat(cells, path), headings, path)
    else:
        raise CohortwiseError(
            f"The format of {path.name} is not clear. End its name with .csv, .tsv, .csv.gz, "
            ".xlsx or .parquet."
        )


def _flat(cells: pl.DataFrame, path: Path) -> pl.DataFrame:
    for name, dtype in cells.schema.items():
        if dtype.is_nested() or dtype in (pl.Binary, pl.Object, pl.Duration):
            raise CohortwiseError(
                f"{path.name} cannot hold the column {name}, of the type {dtype}. "
                "Write a .parquet file instead."
            )
    return cells.with_columns((pl.selectors.categorical() | pl.selectors.enum()).cast(pl.String))


def _write_text(table: Table, cells: pl.DataFrame, headings: list[str], path: Path) -> None:
    name = path.name.lower()
    separator = ";" if table.grid.separator == ";" else ","
    if name.removesuffix(".gz").endswith((".tsv", ".txt")):
        separator = "\t"
    header = pl.DataFrame([headings], schema=cells.columns, orient="row")
    commas = _has_decimal_commas(table)
    # Without a byte-order mark, Excel garbles anything beyond ASCII.
    mark = any(_matching_columns(part, r"[^\x00-\x7f]") for part in (header, cells))
    with gzip.open(path, "wb") if name.endswith(".gz") else path.open("wb") as stream:
        for part in (header, cells):
            text = _defused(part).write_csv(
                include_header=False,
                include_bom=mark and part is header,
                separator=separator,
                decimal_comma=commas,
            )
            stream.write(text.encode())


def _has_decimal_commas(table: Table) -> bool:
    if table.grid.separator is None:
        return False
    top = table.grid.cells.head(1000)
    if not _matching_columns(top, ","):
        return False
    marks = marks_in(top)
    return marks[","] > marks["."]


def _matching_columns(cells: pl.DataFrame, pattern: str) -> list[str]:
    """The columns in which some text matches."""
    found = cells.select(pl.col(pl.String).str.contains(pattern).any())
    return [column.name for column in found if column[0]]


def _defused(cells: pl.DataFrame) -> pl.DataFrame:
    for texts in map(cells.get_column, _matching_columns(cells, FORMULA)):
        risky = texts.filter(texts.str.contains(FORMULA) & ~texts.str.contains(HARMLESS)).unique()
        cells = cells.with_columns(
            texts.replace(risky, pl.Series(map(defused, risky), dtype=pl.String))
        )
    return cells


def _numeric_places(table: Table) -> list[int]:
    numeric = {name for name in table.columns if table.kind(name) == "number"}
    return [place for place, name in enumerate(table.grid.cells.columns) if name in numeric]


def _write_workbook(table: Table, cells: pl.DataFrame, headings: list[str], path: Path) -> None:
    if cells.height > _EXCEL_ROWS or cells.width > _EXCEL_COLUMNS:
        raise CohortwiseError(
            f"{cells.height:,} rows by {cells.width:,} columns do not fit in an Excel sheet. "
            "Write a .csv or .parquet file instead."
        )
    # Only what is plainly a number becomes one: "<0.01", "007" and "1.234,5" stay as written.
    numeric = set() if _has_decimal_commas(table) else set(_numeric_places(table))

    def write_text(sheet: Any, row: int, column: int, text: str, *_: object) -> Any:
        if row and column in numeric and _PLAIN_NUMBER.fullmatch(text):
            return sheet.write_number(row, column, float(text))
        return sheet.write_string(row, column, text)  # write() would make "{=...}" a formula

    options = {
        "constant_memory": True,
        "tmpdir": path.parent,  # its scratch files hold the rows
        "nan_inf_to_errors": True,
        "remove_timezone": True,
        "default_date_format": "yyyy-mm-dd",
    }
    book = xlsxwriter.Workbook(content := io.BytesIO(), options)
    sheet = book.add_worksheet()
    sheet.add_write_handler(str, write_text)
    with_time = book.add_format({"num_format": "yyyy-mm-dd hh:mm"})
    sheet.add_write_handler(
        datetime, lambda sheet, *cell: sheet.write_datetime(*cell[:3], with_time)
    )
    sheet.set_column(0, cells.width - 1, _COLUMN_WIDTH)
    sheet.freeze_panes(1, 0)
    sheet.write_row(0, 0, headings)
    for number, row in enumerate(cells.fill_nan(None).iter_rows(), start=1):
        sheet.write_row(number, 0, row)
    try:
        book.close()
    except FileCreateError as error:
        raise error.args[0] from None  # the OSError that it wraps
    path.write_bytes(content.getbuffer())
