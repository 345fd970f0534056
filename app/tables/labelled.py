"""The files of Stata, SPSS and SAS, whose columns and values carry labels."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyreadstat

from cohortwise.common.errors import CohortwiseError, first_line
from cohortwise.common.labels import label_key, tidy
from cohortwise.tables.grid import Assumption, Grid, check_size, named_columns
from cohortwise.tables.numbers import yes_or_no
from cohortwise.tables.spelling import MISSING_AMONG_NUMBERS, as_text, blank

PROGRAMS = {".dta": "Stata", ".sav": "SPSS", ".zsav": "SPSS", ".sas7bdat": "SAS"}

_READERS: dict[str, Callable[..., Any]] = {
    "Stata": pyreadstat.read_dta,
    "SPSS": pyreadstat.read_sav,
    "SAS": pyreadstat.read_sas7bdat,
}
_EPOCHS = {
    "Stata": datetime(1960, 1, 1),
    "SPSS": datetime(1582, 10, 14),
    "SAS": datetime(1960, 1, 1),
}
_SECOND, _DAY = 1000, 86_400_000
# A date is a number with one of these display formats, and counts so many milliseconds. pyreadstat
# knows only a few spellings of each, and leaves the others as numbers.
_DATE_FORMATS = {
    "Stata": {r"%-?t?d.*": _DAY, r"%-?t[cC].*": 1},
    "SPSS": {r"([AEJS]?DATE|DATETIME|YMDHMS|MOYR|QYR|WKYR)[\d.]*": _SECOND},
    "SAS": {
        r"(DATETIME|DATEAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|MDYAMPM|NLDATM[A-Z]*|EURDFDT"
        r"|([BE]|IS)8601(D[NTXZ]|LX))[\d.]*": _SECOND,
        r"(DATE|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|MONYY|YYMON|JULIAN|WEEKDAT[EX]"
        r"|WORDDAT[EX]|WEEK[UVW]|NLDATE[A-Z]*|EURDF[A-Z]+|([BE]|IS)8601DA|MINGUO|NENGO|YEAR|QTR"
        r"|MONTH|MONNAME|DAY|DOWNAME|WEEKDAY)[\d.]*": _DAY,
    },
}
_PERIODS_IN_YEAR = {"w": 52, "m": 12, "q": 4, "h": 2}  # Stata's %tw, %tm, %tq and %th
_UNKNOWN = MISSING_AMONG_NUMBERS - {"none", "-", ""}
_EXACT_IN_FLOAT32, _EXACT_IN_FLOAT64 = 2**24, 2**53


def read_labelled(path: Path, encoding: str) -> Grid:
    """Values that the file declares as missing are missing, whatever their code or label."""
    program = PROGRAMS[path.suffix.lower()]
    # These files name their own encoding, apart from old ones.
    options = {"encoding": None if encoding == "utf-8" else encoding}
    _, about = _read(path, program, metadataonly=True, **options)
    check_size(path.name, about.number_rows or 0, about.number_columns)
    stored, about = _read(path, program, disable_datetime_conversion=True, **options)
    names = named_columns(path.name, about.column_names)
    formats = _sas_formats(path, about, options) if program == "SAS" else {}
    value_labels = about.variable_value_labels | formats
    columns, codes, notes = [], {}, []
    for name, heading in names.items():
        cells = _as_typed(stored[heading].alias(name), about.readstat_variable_types[heading])
        dates = _dates(cells, program, about.original_variable_types.get(heading) or "")
        labels = {code: tidy(str(text)) for code, text in value_labels.get(heading, {}).items()}
        if dates is not None or not labels:
            columns.append(cells if dates is None else dates)
            continue
        labelled = _labels_of(cells, labels)
        if _are_categories(cells, labelled):
            codes[name] = cells
            text = labelled.fill_null(as_text(cells))
            columns.append(text if yes_or_no(text) is not None else text.cast(pl.Categorical))
            continue
        unknown = labelled.str.to_lowercase().is_in(list(_UNKNOWN))
        columns.append(blank(cells, unknown))
        if unknown.any():
            said = f"in {name}, values labelled as unknown were counted as missing"
            notes.append(Assumption(f"{said[0].upper()}{said[1:]}.", said))
    check_size(path.name, stored.height, stored.width)
    return Grid(
        pl.DataFrame(columns),
        np.arange(1, stored.height + 1),
        names,
        notes=notes,
        title=about.file_label or "",
        labels=_distinct(dict(zip(names, about.column_labels, strict=True))),
        codes=codes,
    )


def _read(path: Path, program: str, **options: Any) -> Any:
    path.open("rb").close()  # pyreadstat would hide why it cannot be opened
    try:
        return _READERS[program](path, output_format="polars", **options)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError) as error:
        raise CohortwiseError(
            f"{path.name} cannot be read as a file of {program}: {first_line(error)}. Copy or save "
            "it again. If it is an old file with accents or another script, give --encoding."
        ) from None


def _sas_formats(path: Path, about: Any, options: Mapping[str, Any]) -> dict[str, Any]:
    """SAS keeps the labels of values in a catalogue of their own."""
    places = (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat"))
    if (file := next(filter(Path.is_file, places), None)) is None:
        return {}
    try:
        formats = pyreadstat.read_sas7bcat(file, **options)[1].value_labels
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError) as error:
        raise CohortwiseError(
            f"{file.name}, which labels the values of {path.name}, cannot be read: "
            f"{first_line(error)}. Copy it again, or move it away to read the codes."
        ) from None

    def without_width(name: str) -> str:
        return name.upper().rstrip("0123456789.")

    by_name = {without_width(name): labels for name, labels in formats.items()}
    return {c: by_name.get(without_width(name), {}) for c, name in about.variable_to_label.items()}


def _as_typed(cells: pl.Series, stored_as: str) -> pl.Series:
    """Whole numbers as such, and Stata's float as it was typed: 1.2, and not 1.2000000477."""
    if not cells.dtype.is_float():
        return cells
    cells = cells.fill_nan(None)
    if stored_as == "float":
        cells = cells.cast(pl.Float32)
        if (cells.abs() >= _EXACT_IN_FLOAT32).any():
            return cells  # its type shows that an id has lost digits
        cells = cells.cast(pl.String).cast(pl.Float64)
    is_whole = ((cells == cells.round()) & (cells.abs() < _EXACT_IN_FLOAT64)).all()
    return cells.cast(pl.Int64) if is_whole else cells


def _dates(cells: pl.Series, program: str, display: str) -> pl.Series | None:
    if not cells.dtype.is_numeric():
        return None
    number = pl.col("n")
    if period := re.match(r"%-?t([wmqh])", display):
        in_year = _PERIODS_IN_YEAR[period[1]]
        year, part = 1960 + number // in_year, (number % in_year).cast(pl.Int64)
        dates = pl.date(year, 1 if in_year == 52 else 1 + part * (12 // in_year), 1)
        dates += pl.duration(weeks=part if in_year == 52 else 0)
    else:
        formats = _DATE_FORMATS[program].items()
        unit = next((ms for form, ms in formats if re.fullmatch(form, display, re.I)), None)
        if unit is None:
            return None
        since = (number.cast(pl.Float64) * unit).round().cast(pl.Int64, strict=False)
        dates = pl.lit(_EPOCHS[program], pl.Datetime("ms")) + since.cast(pl.Duration("ms"))
    found = cells.to_frame("n").select(dates.alias(cells.name)).to_series()
    return found.dt.date() if (found.dt.date().cast(found.dtype) == found).all() else found


def _labels_of(cells: pl.Series, labels: Mapping[Any, str]) -> pl.Series:
    """Null for a value that has no label."""
    held = {code: labels.get(code) or None for code in cells.drop_nulls().unique()}
    return cells.replace_strict(held, default=None, return_dtype=pl.String)


def _are_categories(cells: pl.Series, labelled: pl.Series) -> bool:
    """Most of its values have a label. A scale has one only at its ends, or on a code like 99."""
    pairs = pl.DataFrame({"code": cells, "label": labelled}).drop_nulls("code").unique()
    labels = [label for label in pairs["label"] if label_key(label or "_") not in _UNKNOWN]
    return 2 * sum(map(bool, labels)) > len(labels)


def _distinct(labels: Mapping[str, str | None]) -> dict[str, str]:
    """A label that two columns share would not tell them apart in a report."""
    tidied = [tidy(label or "") for label in labels.values()]
    uses = Counter(tidied)
    return {n: text for n, text in zip(labels, tidied, strict=True) if text and uses[text] == 1}
