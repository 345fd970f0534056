"""Telling ids apart, and those that a spreadsheet took for numbers or dates."""

import polars as pl

from cohortwise.tables.dates import MONTHS
from cohortwise.tables.grid import CellError
from cohortwise.tables.spelling import as_text

_DIGITS_KEPT = 15
_SCIENTIFIC = r"^([1-9](?:[.,][0-9]+)?)([eE])\+([0-9]{2})$"
_MONTH = "|".join(MONTHS)
_DATE = rf"(?i)^(?:[0-9]{{1,2}}-(?:{_MONTH})|(?:{_MONTH})-[0-9]{{2}})$"
_REMEDY = "Export the table again, with this column stored as text."


def id_keys(cells: pl.Series) -> pl.Series:
    """Equal for one patient, in whichever case the id was typed."""
    return as_text(cells).str.to_lowercase()


def refuse_damaged(cells: pl.Series) -> None:
    text = as_text(cells)
    digits, letter, power = text.str.extract_groups(_SCIENTIFIC).struct.unnest().iter_columns()
    power = power.cast(pl.Int64)
    # R writes a round id, such as 100000, as 1e+05, and loses nothing by it.
    rounded = (digits.str.len_chars() - 2 < power) & ((letter == "E") | (power > 10))
    if cells.dtype.is_float():
        rounded = cells.fill_nan(None).abs() >= (2**24 if cells.dtype == pl.Float32 else 10**15)
    long = text.filter(text.str.contains(f"^[0-9]{{{_DIGITS_KEPT + 1},}}$")).unique()
    if len(long) >= 5 and long.str.contains(f"^[0-9]{{{_DIGITS_KEPT}}}0+$").all():
        rounded = text.is_in(long.implode())
    if rounded.any():
        raise CellError(rounded, f"is an id that has lost its last digits. {_REMEDY}")
    if (dated := text.str.contains(_DATE)).any():
        raise CellError(dated, f"is an id that a spreadsheet has turned into a date. {_REMEDY}")
