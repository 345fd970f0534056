"""Dates, months and weeks. A period is read as its first day, and times of day are dropped."""

import re
from datetime import date, timedelta

import polars as pl

from cohortwise.tables.grid import CellError
from cohortwise.tables.spelling import as_text, without_markers

_MONTH_NAMES = (
    *("january", "february", "march", "april", "may", "june", "july", "august", "september"),
    *("october", "november", "december"),
)
MONTHS = {name[:n]: i for i, name in enumerate(_MONTH_NAMES, start=1) for n in (3, 4, 9)}
_TIME = r"(?i)[T ]\d{1,2}:\d{2}(?::\d{2}(?:\.\d+)?)? ?(?:[ap]m)? ?(?:Z|UTC|[-+]\d{2}:?(?:\d{2})?)?$"
_NAMED_MONTH = "|".join(name[:3] for name in _MONTH_NAMES)
_LIKE_A_DATE = (
    r"(?i)^(?:\d{4}[-/]\d{1,2}|\d{4}-?w\d{1,2}|\d{1,2}/\d{4}|\d{4}[年년].*"
    r"|\d{4}[-/.] ?\d{1,2}[-/.] ?\d{1,2}\.?|\d{1,2}[-/.]\d{1,2}[-/.](?:\d{2}|\d{4})"
    rf"|(?:\d+[- ])?(?:{_NAMED_MONTH})[a-z]*[-., ]+\d[\d, ]*)$"
)
_SPREADSHEET_EPOCH = date(1899, 12, 30)
_DAY_NUMBER = r"[2-6]\d{4}(?:\.\d+)?"  # 1954 to 2091
_NAMED_AS_DATE = re.compile(
    r"(?i)(?<![a-z])date|(?-i:Date)|(?:admit|disch|birth)date|日期|날짜|일자"
)
_REMEDY = "Write dates as 2019-03-31, months as 2019-03 and weeks as 2019-W13."


def _without_times(cells: pl.Series) -> pl.Series:
    return without_markers(as_text(cells)).str.replace(_TIME, "")


def looks_like_dates(cells: pl.Series) -> bool:
    text = _without_times(cells.drop_nulls().head(1000))
    return 2 * text.str.contains(_LIKE_A_DATE).sum() > text.count()


def are_day_numbers(cells: pl.Series) -> bool:
    """Dates that a spreadsheet saved as its own numbers. Only the name tells them from costs."""
    if not _NAMED_AS_DATE.search(cells.name):
        return False
    text = without_markers(as_text(cells)).drop_nulls()
    return len(text) > 0 and text.str.contains(f"^{_DAY_NUMBER}$").all()


def read_dates(cells: pl.Series) -> pl.Series:
    if isinstance(cells.dtype, pl.Date | pl.Datetime):
        return cells.dt.date()
    text = _without_times(cells)
    written = text.drop_nulls().unique().to_list()
    day_first = {value: _parse(value, day_first=True) for value in written}
    month_first = {value: _parse(value, day_first=False) for value in written}
    reading = max(day_first, month_first, key=lambda days: sum(map(bool, days.values())))
    if unread := [value for value, day in reading.items() if day is None]:
        raise CellError(text.is_in(unread), f"is not a date, or not clearly one. {_REMEDY}")
    unsure = [value for value in written if day_first[value] != month_first[value]]
    if unsure and all(day_first.values()) and all(month_first.values()):
        monthly = [days for days in (day_first, month_first) if _first_of_every_month(days)]
        if not monthly:
            raise CellError(
                text.is_in(unsure),
                f"could have the day or the month first, and no other row settles it. {_REMEDY}",
            )
        reading = monthly[0]
    return text.replace_strict(reading, default=None, return_dtype=pl.Date)


def unambiguous_date(text: str) -> date | None:
    readings = {_parse(text, day_first=True), _parse(text, day_first=False)} - {None}
    return readings.pop() if len(readings) == 1 else None


def _first_of_every_month(reading: dict[str, date | None]) -> bool:
    """The other reading would be the first twelve days of each January."""
    days = [day for day in reading.values() if day]
    return all(day.day == 1 for day in days) and len({(day.year, day.month) for day in days}) > 12


def _parse(text: str, *, day_first: bool) -> date | None:
    try:
        return _date_of(text.lower(), day_first)
    except (ValueError, OverflowError):
        return None


def _date_of(text: str, day_first: bool) -> date | None:
    if week := re.fullmatch(r"(\d{4})[- ]?w(\d{1,2})", text):
        return date.fromisocalendar(int(week[1]), int(week[2]), 1)
    if re.fullmatch(_DAY_NUMBER, text):
        return _SPREADSHEET_EPOCH + timedelta(days=float(text))
    if compact := re.fullmatch(r"((?:19|20|21)\d\d)(\d\d)(\d\d)?", text):
        return date(int(compact[1]), int(compact[2]), int(compact[3] or 1))
    if re.fullmatch(r"\d{4}\.\d", text):  # a spreadsheet shows October, 2019.10, as 2019.1
        return None
    parts = re.split(r"[-/.,\s年月日년월일]+", text.rstrip(".月日월일"))
    if months := [MONTHS[part] for part in parts if part in MONTHS]:
        match [part for part in parts if part not in MONTHS]:
            case [year] if len(year) == 4:
                return date(int(year), months[0], 1)
            case [year] if re.fullmatch(r"[a-z]{3}-\d\d", text):  # how Excel saves a month
                return date(_year(year), months[0], 1)
            case [year, day] if len(year) == 4:
                return date(int(year), months[0], int(day))
            case [day, year]:
                return date(_year(year), months[0], int(day))
        return None
    match parts:
        case [year, month, *days] if len(year) == 4 and len(days) < 2:
            return date(int(year), int(month), int(days[0]) if days else 1)
        case [month, year] if len(year) == 4:
            return date(int(year), int(month), 1)
        case [first, second, year]:
            day, month = (first, second) if day_first else (second, first)
            return date(_year(year), int(month), int(day))
    return None


def _year(text: str) -> int:
    if len(text) not in (2, 4):
        raise ValueError(text)
    return int(text) if len(text) == 4 else int(text) + (2000 if int(text) < 69 else 1900)
