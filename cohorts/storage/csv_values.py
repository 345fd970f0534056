"""Turning checked rows of CSV into the needed columns, with their declared types."""

import polars as pl

from cohortwise.cohorts.storage.csv_file import CsvFile
from cohortwise.cohorts.storage.csv_rows import LineFault, Rows
from cohortwise.cohorts.storage.csv_sieve import Sieve, text_of
from cohortwise.cohorts.storage.scans import Scan
from cohortwise.common.layouts import Kind

_TYPES: dict[Kind, pl.DataType] = {
    "integer": pl.Int64(),
    "double": pl.Float64(),
    "text": pl.String(),
    "timestamp": pl.Datetime("us"),
    "date": pl.Date(),
}
_EXPECTED: dict[Kind, str] = {
    "integer": "a whole number",
    "double": "a number such as 0.5",
    "timestamp": "a time such as 2150-01-31 14:05:00",
    "date": "a date such as 2150-01-31",
}
_FORMATS = {"timestamp": "%Y-%m-%d %H:%M:%S", "date": "%Y-%m-%d"}
# The year comes first and in full: any other order could be read in two ways.
_ISO_TIME = r"^(\d{4})[-/](\d\d?)[-/](\d\d?)(?:[ T](\d\d?:\d\d)(:\d\d(?:\.\d+)?)?Z?)?$"
# What other programs write for a missing value.
_MARKERS = ("NA", "N/A", "NULL", "null", "None", "NaT", "\\N", ".")
_ROW = "row number"


class Parser:
    def __init__(self, file: CsvFile, scan: Scan) -> None:
        self._header = file.header
        self._keep = scan.keep
        self._kinds: dict[str, Kind] = {
            name: column.kind
            for name, column in file.table.columns.items()
            if name in scan.columns_read
        }
        self.empty = pl.DataFrame(schema={name: _TYPES[kind] for name, kind in self._kinds.items()})
        self._is_kept, self._sieve = pl.lit(True), None
        if keep := scan.keep:
            kind = self._kinds[keep.column]
            items = pl.Series(list(keep.values), dtype=_TYPES[kind])
            self._is_kept = pl.col(keep.column).is_in(items.implode())
            self._sieve = Sieve(file.header, keep) if kind == "integer" else None

    def parse(self, rows: Rows) -> pl.DataFrame:
        rows = self._sieve(rows) if self._sieve else rows
        if not len(rows.starts):
            return self.empty
        try:
            frame = self._as_physionet_writes(rows)
        except pl.exceptions.PolarsError:
            frame = None
        return self._as_others_write(rows) if frame is None else frame

    def _as_physionet_writes(self, rows: Rows) -> pl.DataFrame | None:
        """The quick way. Times are read only in the rows that are kept."""
        numbers = {n: _TYPES[k] for n, k in self._kinds.items() if k in ("integer", "double")}
        texts = [name for name, kind in self._kinds.items() if kind == "text"]
        times = {name: kind for name, kind in self._kinds.items() if kind in _FORMATS}
        frame = self._read(rows, numbers)
        if texts or times or self._keep:
            frame = (
                frame.lazy()
                .with_columns(map(_trimmed, texts))
                .filter(self._is_kept)
                .with_columns(
                    pl.col(name).str.strptime(_TYPES[kind], _FORMATS[kind])  # type: ignore[arg-type]
                    for name, kind in times.items()
                )
                .collect(engine="in-memory")
            )
        short_years = any(frame[name].min().year < 1000 for name in times if frame[name].count())  # type: ignore[union-attr]
        return None if short_years else frame

    def _as_others_write(self, rows: Rows) -> pl.DataFrame:
        """The slow way, which accepts other spellings and finds the value that has none."""
        try:
            rows.block.text.decode()
        except UnicodeDecodeError as error:
            raise LineFault(rows.block.line_at(error.start), "is not UTF-8 text") from None
        frame = self._read(rows, {}).with_columns(map(_trimmed, self._kinds)).with_row_index(_ROW)
        first = [self._keep.column] if self._keep else []
        for name in first:
            frame = self._converted(frame, name, rows).filter(self._is_kept)
        for name in self._kinds:
            if name not in first:
                frame = self._converted(frame, name, rows)
        return frame.drop(_ROW)

    def _read(self, rows: Rows, types: dict[str, pl.DataType]) -> pl.DataFrame:
        schema = {
            name if name in self._kinds else f"unused {index}": types.get(name, pl.String())
            for index, name in enumerate(self._header.names)
        }
        lazy = pl.scan_csv(
            text_of(rows),
            has_header=False,
            separator=self._header.separator,
            quote_char=None if rows.block.quotes is None else '"',
            schema=schema,
        )
        frame = lazy.select(list(self._kinds)).collect(engine="in-memory")
        if frame.height != len(rows.starts):
            raise LineFault(0, "begins a stretch whose rows cannot be told apart")
        return frame

    def _converted(self, frame: pl.DataFrame, name: str, rows: Rows) -> pl.DataFrame:
        kind = self._kinds[name]
        converted = frame.with_columns(_lenient(pl.col(name), kind).alias(name))
        unread = frame.filter(frame[name].is_not_null() & converted[name].is_null())
        if unread.height:
            marker = unread[name][0]
            found = f" ({marker}: missing values must be empty)" if marker in _MARKERS else ""
            raise LineFault(
                rows.block.line_at(rows.starts[unread[_ROW][0]]),
                f"has a value of {name} that is not {_EXPECTED[kind]}{found}",
            )
        return converted


def _trimmed(name: str) -> pl.Expr:
    return pl.col(name).str.strip_chars(" ").replace("", None)


def _lenient(text: pl.Expr, kind: Kind) -> pl.Expr:
    """Null where the text cannot be read."""
    if kind == "text":
        return text
    number = text.cast(pl.Float64, strict=False)
    if kind == "double":
        return number
    if kind == "integer":  # pandas writes 7.0 in a column that has gaps
        return pl.when(number == number.floor()).then(number.cast(pl.Int64, strict=False))
    year, month, day, minute, second = (text.str.extract(_ISO_TIME, group) for group in range(1, 6))
    iso = pl.format(
        "{}-{}-{} {}{}", year, month, day, minute.fill_null("00:00"), second.fill_null(":00")
    )
    time = iso.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="us", strict=False)
    return time.cast(_TYPES[kind])
