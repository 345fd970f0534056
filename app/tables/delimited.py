"""CSV and TSV files."""

import codecs
import csv
import gzip
import io
import re
import zlib
from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
from pyarrow import csv as arrow_csv

from cohortwise.common.errors import CohortwiseError
from cohortwise.tables.grid import (
    HEADER_SEARCH_ROWS,
    MAX_FILE_BYTES,
    Grid,
    check_bytes,
    check_size,
    header_position,
    sheet_grid,
)
from cohortwise.tables.spelling import MISSING_AMONG_NUMBERS, without_markers

_SEPARATORS = "\t;,|"
_HEAD_CHARACTERS = 4_000_000
_BLOCK_BYTES = 2**26
_NUMBER = r'^[\s"<>=+-]*[0-9][0-9.,:/\s%"eE+-]*$'


def read_delimited(path: Path, encoding: str) -> Grid:
    text = _text(path, encoding)
    if not re.search(r'[^\s,;|"]', text):
        raise CohortwiseError(f"{path.name} is empty. Export the table again.")
    try:
        separator = _separator(text[:_HEAD_CHARACTERS])
        top, ends = _first_records(text[:_HEAD_CHARACTERS], separator)
    except csv.Error:
        raise _open_quote(path.name) from None
    if not any(cell.strip() for record in top for cell in record):
        raise CohortwiseError(
            f"{path.name} has no header in its first {HEADER_SEARCH_ROWS} rows. "
            "Delete the empty rows above the table."
        )
    position = header_position(top)
    header, body = top[position], text[ends[position] :]
    check_size(path.name, body.count("\n"), len(header))
    if f'{separator} "' in body:  # Arrow takes a quote after a space for part of the value
        mark = re.escape(separator)
        body = re.sub(rf'{mark} +("(?:[^"]|"")+")(?={mark}|\n|$)', rf"{separator}\1", body)
    # Some exports end every row but the header with a separator.
    below = [record for record in top[position + 1 :] if "".join(record).strip()]
    if below and all(len(record) == len(header) + 1 and not record[-1] for record in below):
        header = [*header, ""]
    cells, rows = _records(path.name, body, separator, len(header), position + 2)
    return sheet_grid(path.name, header, position + 1, cells, rows, separator)


def _text(path: Path, encoding: str) -> str:
    try:
        codecs.lookup(encoding)
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
            blocks = iter(lambda: stream.read(_BLOCK_BYTES), b"")
            data = b"".join(islice(blocks, MAX_FILE_BYTES // _BLOCK_BYTES + 1))
        check_bytes(path.name, len(data))
        text = data.decode(encoding)
    except LookupError:
        raise CohortwiseError(
            f"--encoding {encoding} is not an encoding. Common ones are utf-8, cp1252, gb18030, "
            "cp949 and utf-16."
        ) from None
    except UnicodeError:
        raise CohortwiseError(
            f"{path.name} is not {encoding} text. Name its encoding with --encoding (cp1252 for "
            "Western Windows, gb18030 for Chinese, cp949 for Korean, utf-16 for Excel's Unicode "
            "Text), or save it as CSV UTF-8."
        ) from None
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise CohortwiseError(
            f"{path.name} is damaged, or is not a gzip file. Copy or export it again."
        ) from None
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _first_records(head: str, separator: str) -> tuple[list[list[str]], list[int]]:
    """The first records, and where in the text each one ends."""
    stream = io.StringIO(head)
    reader = csv.reader(iter(stream.readline, ""), delimiter=separator, skipinitialspace=True)
    found = [(record, stream.tell()) for record in islice(reader, HEADER_SEARCH_ROWS)]
    return [record for record, _ in found], [end for _, end in found]


def _separator(head: str) -> str:
    """The one that gives the most rows the same number of fields, the header among them."""

    def agreement(separator: str) -> tuple[int, int]:
        try:
            records, _ = _first_records(head, separator)
        except csv.Error:
            return 0, 0
        widths = Counter(len(record) for record in records if len(record) > 1)
        return max(((rows, width) for width, rows in widths.items()), default=(0, 0))

    best = max(_SEPARATORS, key=agreement)
    return best if agreement(best)[0] else ","


def _records(
    name: str, body: str, separator: str, width: int, first_row: int
) -> tuple[pl.DataFrame, np.ndarray]:
    skipped: list[int] = []
    uneven: list[arrow_csv.InvalidRow] = []

    def judge(row: arrow_csv.InvalidRow) -> str:
        if row.text.replace(separator, "").strip():
            uneven.append(row)
            return "error"
        skipped.append(row.number - 1)
        return "skip"

    names = [str(i) for i in range(width)]
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader((body or "\n").encode()),
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=_BLOCK_BYTES),
            arrow_csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=judge,
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid:
        if not uneven:
            raise _open_quote(name) from None
        row = uneven[0]
        remedy = (
            f"Put quotes around values that hold {separator!r}."
            if row.actual_columns > width
            else "Complete the row, close its quotes, or delete it if it is a note."
        )
        raise CohortwiseError(
            f"{name}, row {first_row + row.number - 1} has {row.actual_columns} "
            f"field{'s' * (row.actual_columns > 1)}, but the header (row {first_row - 1}) has "
            f"{width}. {remedy}"
        ) from None
    cells = pl.DataFrame(table)
    rows = np.delete(np.arange(cells.height + len(skipped)), skipped) + first_row
    if body.count("\n") + (not body.endswith("\n")) > cells.height + len(skipped):
        _check_no_row_is_swallowed(name, cells, rows, separator)
    return cells, rows


def _check_no_row_is_swallowed(
    name: str, cells: pl.DataFrame, rows: np.ndarray, separator: str
) -> None:
    """A quote that is left open turns the rows after it into one value."""
    numeric: list[bool] = []
    for place, column in enumerate(cells.iter_columns()):
        for position in column.str.contains("\n", literal=True).arg_true():
            if separator not in column[position] and cells.width > 1:
                continue
            numeric = numeric or [_is_numeric(each) for each in cells.iter_columns()]
            row = [cell or "" for cell in cells.row(position)]
            first, *later = (line.split(separator) for line in row[place].split("\n"))
            later[-1] += row[place + 1 :]
            ends_a_row = place + len(first) >= cells.width
            if ends_a_row and any(_is_like_a_row(fields, numeric) for fields in later):
                raise _open_quote(f"{name}, row {rows[position]}")


def _is_numeric(column: pl.Series) -> bool:
    values = without_markers(column.head(1000)).drop_nulls()
    return 2 * values.str.contains(_NUMBER).sum() > len(values)


def _is_like_a_row(fields: list[str], numeric: list[bool]) -> bool:
    """As wide as the table, with numbers where it has them. A line of a note has words there."""
    if len(fields) < len(numeric):
        return False
    if not any(numeric):
        return not any(field.startswith(" ") for field in fields)
    return all(
        field.strip().lower() in MISSING_AMONG_NUMBERS or re.match(_NUMBER, field)
        for field, is_number in zip(fields, numeric, strict=False)
        if is_number
    )


def _open_quote(place: str) -> CohortwiseError:
    return CohortwiseError(f'{place} has a quote (") that is not closed. Close it or delete it.')
