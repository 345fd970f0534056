"""A user's table, written again with new columns."""

import gzip
from collections.abc import Mapping
from pathlib import Path

import polars as pl
import xlsxwriter
from numpy.typing import ArrayLike

from cohortwise.common.errors import CohortwiseError
from cohortwise.tables.numbers import marks_in
from cohortwise.tables.table import Table

_EXCEL_ROWS, _EXCEL_COLUMNS = 1_048_575, 16_384
_FORMULA = r"^\s*[=+@-]"
_HARMLESS = r"^\s*(?:[-+]+|[-+][\d.,\s]+(?:[eE][-+]?\d+)?%?)\s*$"
_PLAIN_NUMBER = r"^-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?$"


def write_table(table: Table, added: Mapping[str, ArrayLike], path: Path) -> None:
    """The format follows the name. Text never becomes a formula in a spreadsheet."""
    cells = table.extended(added)
    headings = [table.grid.headings.get(column, column) for column in cells.columns]
    name = path.name.lower()
    if name.endswith(".parquet"):
        cells.write_parquet(path)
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
    with gzip.open(path, "wb") if name.endswith(".gz") else path.open("wb") as stream:
        for part in (header, cells):
            text = _defused(part).write_csv(
                include_header=False,
                include_bom=part is header and _needs_mark(header, cells),
                separator=separator,
                decimal_comma=_has_decimal_commas(table),
            )
            stream.write(text.encode())


def _has_decimal_commas(table: Table) -> bool:
    if table.grid.separator is None:
        return False
    marks = marks_in(table.grid.cells.head(10_000))
    return marks[","] > marks["."]


def _needs_mark(*parts: pl.DataFrame) -> bool:
    """Without a byte-order mark, Excel garbles anything beyond ASCII."""
    texts = (column for part in parts for column in part.select(pl.col(pl.String)))
    return any(column.str.contains(r"[^\x00-\x7f]").any() for column in texts)


def _defused(cells: pl.DataFrame) -> pl.DataFrame:
    def defuse(text: pl.Series) -> pl.Series:
        if not (risky := text.str.contains(_FORMULA)).any():
            return text
        risky &= ~text.str.contains(_HARMLESS)
        return ("'" + text).zip_with(risky.fill_null(False), text).rename(text.name)

    return cells.with_columns(defuse(text) for text in cells.select(pl.col(pl.String)))


def _write_workbook(table: Table, cells: pl.DataFrame, headings: list[str], path: Path) -> None:
    if cells.height > _EXCEL_ROWS or cells.width > _EXCEL_COLUMNS:
        raise CohortwiseError(
            f"{cells.height:,} rows by {cells.width:,} columns do not fit in an Excel sheet. "
            "Write a .csv or .parquet file instead."
        )
    if not _has_decimal_commas(table):
        texts = cells.select(pl.col(pl.String))
        numeric = [text.name for text in texts if text.str.contains(_PLAIN_NUMBER).all()]
        cells = cells.with_columns(cells[name].cast(pl.Float64) for name in numeric)
    options = {
        "constant_memory": True,
        "strings_to_formulas": False,
        "strings_to_urls": False,
        "nan_inf_to_errors": True,
        "remove_timezone": True,
        "default_date_format": "yyyy-mm-dd hh:mm",
    }
    with xlsxwriter.Workbook(path, options) as book:
        sheet = book.add_worksheet()
        # write() would take "{=...}" for an array formula, whatever the options.
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
        sheet.freeze_panes(1, 0)
        sheet.write_row(0, 0, headings)
        for number, row in enumerate(cells.fill_nan(None).iter_rows(), start=1):
            sheet.write_row(number, 0, row)
