"""A table's cells before they are given types, and finding them among titles and empty rows."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import polars as pl
from numpy.typing import NDArray

from cohortwise.common.errors import CohortwiseError
from cohortwise.tables.spelling import TOTALS, label_key, tidy

MAX_FILE_BYTES = 2 * 2**30
MAX_ROWS = 20_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 250_000_000
HEADER_SEARCH_ROWS = 60

_NO_NAME = re.compile(r"[-+]?\d[\d\s.,:/-]*|.*:")  # a number, a date, or a label like "Exported:"


@dataclass(frozen=True)
class Grid:
    cells: pl.DataFrame
    rows: NDArray[np.int64]  # the number of each row in its file
    headings: dict[str, str]  # each column's heading as written, which may be empty
    separator: str | None = None  # of a text file
    usual_mark: str | None = "."  # the decimal mark that the kind of file implies
    notes: list[str] = field(default_factory=list)
    original: pd.DataFrame | None = None  # if that is what was given


class CellError(Exception):
    """A cell that cannot be read. The table adds the file, row and column to the message."""

    def __init__(self, bad: pl.Series, problem: str) -> None:
        super().__init__(problem)
        self.positions = bad.fill_null(False).arg_true()


def check_size(name: str, rows: int, columns: int) -> None:
    if rows > MAX_ROWS or columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise CohortwiseError(
            f"{name} has about {rows:,} rows and {columns:,} columns. The limits are "
            f"{MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells. "
            "Keep only the rows and columns that you need."
        )


def check_bytes(name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise CohortwiseError(
            f"{name} holds more than {MAX_FILE_BYTES // 2**30} GB, which is the limit. "
            "Keep only the rows and columns that you need."
        )


def header_position(top: Sequence[Sequence[str | None]]) -> int:
    """Which of the first rows names the columns: the first with the most different words."""
    filled = [{cell.strip() for cell in row if cell and cell.strip()} for row in top]
    words = [sum(not _NO_NAME.fullmatch(cell) for cell in row) for row in filled]
    best = words.index(max(words)) if any(words) else next(i for i, r in enumerate(filled) if r)
    # A row that is as full is no title: it is a header with a number or a blank among its names.
    full = max(3, len(filled[best]) - 1)
    as_wide = (i for i in range(best) if len(top[i]) == len(top[best]))
    return next((i for i in as_wide if len(filled[i]) >= full and words[i]), best)


def _has_content(column: pl.Series) -> pl.Series:
    """Dashes alone are a rule, or stand for units that a column does not have."""
    if column.dtype == pl.String:
        return column.str.contains(r"[^\s–—-]").fill_null(False)
    return column.is_not_null()


def named_columns(name: str, headings: Sequence[str]) -> dict[str, str]:
    """A name for each column, mapped to its heading as written."""
    names = [tidy(heading) or f"(column {i})" for i, heading in enumerate(headings, start=1)]
    if repeated := [found for found, count in Counter(names).items() if count > 1]:
        places = [str(i) for i, found in enumerate(names, start=1) if found == repeated[0]]
        raise CohortwiseError(
            f'{name}: columns {" and ".join(places[:2])} are both named "{repeated[0]}". '
            "Give each column a name of its own, in one header row."
        )
    return dict(zip(names, headings, strict=True))


def sheet_grid(
    name: str,
    header: Sequence[str | None],
    header_row: int,
    body: pl.DataFrame,
    rows: NDArray[np.int64],
    separator: str | None = None,
) -> Grid:
    """The cells below a header, without empty rows, empty columns or a closing row of totals."""
    headings = named_columns(name, [heading or "" for heading in header])
    body.columns = list(headings)
    notes = [f"The header is row {header_row}; what is above it is not read."] * (header_row > 1)
    for column in [column for column, heading in headings.items() if not tidy(heading)]:
        if _has_content(body[column]).any():
            notes.append(f"{column.strip('()').capitalize()} has no name, and is not used.")
        else:
            body = body.drop(column)
            del headings[column]
    empty = np.arange(body.height)
    for cells in body.iter_columns():
        empty = empty[~_has_content(cells.gather(empty)).to_numpy()]
    keep = np.ones(body.height, dtype=bool)
    keep[empty] = False
    if keep.any() and _is_totals(body, last := int(np.flatnonzero(keep)[-1])):
        keep[last] = False
        notes.append(f"Row {rows[last]} holds totals, and is not read.")
    kept = body if keep.all() else body.filter(keep)
    return Grid(kept, rows[keep], headings, separator, "." if separator == "," else None, notes)


def _is_totals(body: pl.DataFrame, position: int) -> bool:
    column, label = next(
        (column, str(cell))
        for column, cell in body.row(position, named=True).items()
        if cell is not None and str(cell).strip()
    )
    if not TOTALS.fullmatch(label_key(label)):
        return False
    return (body[column] == label).sum() == 1
