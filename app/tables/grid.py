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
from cohortwise.common.labels import label_key, tidy
from cohortwise.tables.spelling import TOTALS

MAX_FILE_BYTES = 2 * 2**30
MAX_ROWS = 20_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 250_000_000
HEADER_SEARCH_ROWS = 60

_MOST_CATEGORIES = 30
_NO_NAME = re.compile(r"[-+]?\d[\d\s.,:/-]*|.*:")  # a number, a date, or a label like "Exported:"


@dataclass(frozen=True)
class Assumption:
    """A guess that the reader made.

    `reported` is for a reading that can change a result. It holds no patient's value.
    """

    said: str
    reported: str | None = None


@dataclass(frozen=True)
class Grid:
    cells: pl.DataFrame
    rows: NDArray[np.int64]  # the number of each row in its file
    headings: dict[str, str]  # each column's heading as written, which may be empty
    separator: str | None = None  # of a text file
    usual_mark: str | None = "."  # the decimal mark that the kind of file implies
    notes: list[Assumption] = field(default_factory=list)
    original: pd.DataFrame | None = None  # if that is what was given
    title: str = ""  # the label of a file of Stata, SPSS or SAS
    labels: dict[str, str] = field(default_factory=dict)  # of its columns
    codes: dict[str, pl.Series] = field(default_factory=dict)  # where the cells are values' labels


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
    above = Assumption(
        f"The header is row {header_row}; what is above it is not read.",
        "the rows above the header were not read",
    )
    notes = [above] * (header_row > 1)
    for column in [column for column, heading in headings.items() if not tidy(heading)]:
        if _has_content(body[column]).any():
            said = f"{column.strip('()').capitalize()} has no name, and is not used."
            notes.append(Assumption(said, "a column with no name was not used"))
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
        said = f"Row {rows[last]} holds totals, and is not read."
        notes.append(Assumption(said, "the last row holds totals, and was not read"))
    kept = body if keep.all() else body.filter(keep)
    return Grid(kept, rows[keep], headings, separator, "." if separator == "," else None, notes)


def _is_totals(body: pl.DataFrame, position: int) -> bool:
    """Total and Average are also categories, so the rest of the row must bear the label out."""
    cells = body.row(position, named=True)
    filled = [name for name, cell in cells.items() if cell is not None and str(cell).strip()]
    column, *others = filled
    label = str(cells[column])
    if not TOTALS.fullmatch(label_key(label)) or (body[column] == label).sum() > 1:
        return False
    if not _has_content(body[column][:position]).any() or not others:
        return position > 0
    if body[column][:position].n_unique() > max(_MOST_CATEGORIES, position / 2):
        return True  # among ids or names
    numbers = [_roughly_numbers(body[name][: position + 1]) for name in others]
    if any(each[-1] is None for each in numbers):  # a word, where totals have none
        return False
    is_mean = label_key(label) in ("mean", "average")
    agree = [_sums_up(each[-1], each[:-1].drop_nulls().to_numpy(), is_mean) for each in numbers]
    return 2 * sum(agree) >= len(agree)


def _roughly_numbers(cells: pl.Series) -> pl.Series:
    text = cells.cast(pl.String).str.replace_all(r"[\s<>=%']|[.,](\d{3}[.,])", "$1")
    return text.str.replace(",", ".").cast(pl.Float64, strict=False)


def _sums_up(last: float, above: NDArray[np.float64], is_mean: bool) -> bool:
    if above.size < 2:
        return False
    if is_mean:
        return bool(np.isclose(last, above.mean(), rtol=0.01, atol=0.05))
    return bool(last > above.max() or np.isclose(last, above.sum()))
