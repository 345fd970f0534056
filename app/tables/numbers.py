"""Numbers as people write them: either decimal mark, thousands, and limits such as <0.01."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from cohortwise.tables.grid import Assumption, CellError
from cohortwise.tables.spelling import (
    MISSING_AMONG_NUMBERS,
    MISSING_AMONG_TEXT,
    NO,
    YES,
    as_text,
    blank,
    spellings,
    without_markers,
)

EITHER_MARK = r"^[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
_MOST_NUMBERED_CATEGORIES = 20
_GLANCE = 200
_DIGITS_OF_A_FLOAT = 15
_MOST_BANDS = 10
_LARGEST = 1e30  # the boosters hold numbers in 32 bits
_LIMIT = r"^(?:[<>]=?|[≤≥]) ?"
_BELOW, _ABOVE = "^[<≤＜]", "^[>≥＞]"
_BAND = r"^[0-9.,]+ ?(?:(?:[-–~]|to) ?<? ?[0-9.,]+|\+)$"
_TYPED = dict(zip("０１２３４５６７８９．，＜＞％＋－−’", "0123456789.,<>%+--'", strict=True))


def _pattern(decimal: str, thousands: str) -> str:
    grouped = rf"[1-9][0-9]{{0,2}}(?:[{thousands} '][0-9]{{3}})+"
    digits = rf"(?:(?:[0-9]+|{grouped})(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)"
    return rf"^[-+]?{digits}(?:[eE][-+]?[0-9]+)?$"


_WITH_POINT, _WITH_COMMA = _pattern(".", ","), _pattern(",", ".")
_HOW_TO_MEND = (
    "Correct it, leave it empty if it is missing, or delete the row if it holds units or notes. "
    "A column of codes or categories can be excluded, or listed as categorical in a study."
)


@dataclass(frozen=True)
class Numerals:
    """A column of text, sorted into what could be a number under each decimal mark."""

    text: pl.Series  # null where missing
    bare: pl.Series  # without a limit's sign or a per cent sign
    with_point: pl.Series
    with_comma: pl.Series
    plain: pl.Series | None = None  # the values, if nothing about them needs deciding

    @property
    def stray(self) -> pl.Series:
        return ~(self.with_point | self.with_comma)

    @property
    def is_numeric(self) -> bool:
        """Half of the cells, or half of the different values, are numbers."""
        words = self.text.filter(self.stray)
        return len(words) < self.text.count() and (
            2 * len(words) <= self.text.count()
            or 2 * words.n_unique() <= self.text.drop_nulls().n_unique()
        )

    @property
    def is_banded(self) -> bool:
        """Ranges such as <30, 30-59 and >=60, or a few counts with both 2 and >2 among them."""
        if self.plain is not None or not 1 < self.text.drop_nulls().n_unique() <= _MOST_BANDS:
            return False
        is_limit = self.text.str.contains(f"{_BELOW}|{_ABOVE}")
        is_band = self.text.str.contains(_BAND)
        if (is_limit | is_band).all():
            return bool((is_band | ~self.stray).all())
        counts = self.bare.filter(~is_band).str.contains("^[0-9]{1,2}$").all()
        merged = self.bare.filter(is_limit).is_in(self.bare.filter(~is_limit).implode()).any()
        return counts and (merged or (is_band.any() and is_limit.any()))

    @property
    def is_code(self) -> bool:
        """Digits that a number would not keep: too many, or zeros that pad them to one width."""
        text = self.text.drop_nulls()
        if not text.head(_GLANCE).str.contains("^[0-9]+$").all():
            return False
        widths = text.str.len_bytes()
        if (widths > _DIGITS_OF_A_FLOAT).any() and text.str.contains("^[0-9]+$").all():
            return True
        if len(text[0]) < 3 or (widths != widths[0]).any() or not text.str.starts_with("0").any():
            return False
        return len(text[0]) > 4 or text.n_unique() == len(text)

    @property
    def has_units(self) -> bool:
        """Many different values that start as numbers, such as 12 mg or 120/80."""
        values = self.text.drop_nulls().head(10_000).unique()
        measured = values.str.contains(r"^[<>]?-?[0-9]+(?:[.,][0-9]+)? ?(?:[^-0-9.,:]|$)").sum()
        return measured > max(_MOST_NUMBERED_CATEGORIES, 0.9 * len(values))

    def only(self, mark: str) -> pl.Series:
        """The values that are numbers under this decimal mark and not under the other."""
        point, comma = self.with_point, self.with_comma
        return point & ~comma if mark == "." else comma & ~point

    @property
    def mark(self) -> str | None:
        """The decimal mark that the column's own values show."""
        points, commas = self.only(".").sum(), self.only(",").sum()
        return None if points == commas == 0 else "." if points >= commas else ","


def numerals(cells: pl.Series) -> Numerals:
    if (plain := _plain_numerals(cells)) is not None:
        return plain
    # The patterns are slow, and most columns repeat a few values many times.
    distinct = cells.drop_nulls().unique()
    text = without_markers(as_text(distinct))
    bare = text.str.replace_many(_TYPED).str.replace(_LIMIT, "")
    if bare.str.ends_with("%").all():
        bare = bare.str.replace(" ?%$", "")
    places = cells.cast(pl.Enum(distinct)).to_physical()
    sorted_out = (text, bare, bare.str.contains(_WITH_POINT), bare.str.contains(_WITH_COMMA))
    return Numerals(*(series.gather(places) for series in sorted_out))


def _plain_numerals(cells: pl.Series) -> Numerals | None:
    """A quick way through columns as programs write them: bare numbers, and words for missing."""
    values = cells.cast(pl.Float64, strict=False)
    is_number = values.is_finite()
    if not is_number.any():
        return None
    text = cells
    if is_number.sum() < cells.count():
        is_word = ~is_number.fill_null(False)
        words = cells.filter(is_word).drop_nulls().unique()
        if any(word.strip().lower() not in MISSING_AMONG_NUMBERS for word in words):
            return None
        text, values, is_number = (blank(each, is_word) for each in (cells, values, is_number))
    pointed = text.str.contains(".", literal=True)
    if pointed.any() and text.filter(pointed).head(_GLANCE).str.contains(_WITH_COMMA).all():
        return None
    return Numerals(text, text, is_number, ~pointed, values)


def marks_in(cells: pl.DataFrame) -> Counter[str]:
    """How many numeric columns show each decimal mark."""
    marks: Counter[str] = Counter()
    for column in cells.iter_columns():
        if column.dtype == pl.String and column.str.contains_any([".", ","]).any():
            found = numerals(column)
            if (mark := found.mark) and found.is_numeric:
                marks[mark] += 1
    return marks


def yes_or_no(cells: pl.Series, *, expected: bool = False) -> pl.Series | None:
    """1 and 0, if the column holds nothing but words for yes and no."""
    if cells.head(1000).n_unique() > 30:
        return None
    text = as_text(cells)
    if (text.str.to_lowercase() == "none").any():
        return None
    text = without_markers(text)
    found = spellings(text)
    # A lone F or T is a sex or a code sooner than a truth value.
    is_lone = len({"t", "f"} & set(found)) == 1 and not expected
    if not found or set(found) - YES - NO or is_lone:
        return None
    values = {label: float(key in YES) for key, labels in found.items() for label in labels}
    return text.replace_strict(values, default=None, return_dtype=pl.Float64)


def read_numbers(
    cells: pl.Series,
    found: Numerals,
    file_marks: Callable[[], Counter[str]],
    usual_mark: str | None,
    limits: bool,
    among_counts: bool = False,
) -> tuple[pl.Series, list[Assumption]]:
    """The values, and what was assumed. `usual_mark` is the one that the kind of file implies."""
    if found.plain is not None:
        return finite(found.plain), _missing_notes(cells, found.plain)
    if found.stray.any():
        raise CellError(found.stray, f"is not a number. {_HOW_TO_MEND}")
    mark = _decimal_mark(found, file_marks, usual_mark)
    digits = found.bare
    if mark == "," or digits.str.contains("[, ']").any():
        digits = digits.str.replace_all("[, ']" if mark == "." else "[. ']", "")
        digits = digits.str.replace(",", ".", literal=True)
    values = digits.cast(pl.Float64)
    notes = [Assumption("decimal commas")] * (mark == ",") + _missing_notes(cells, values)
    return finite(values), notes + _limit_notes(found.text, values, limits, among_counts)


def _limit_notes(
    text: pl.Series, values: pl.Series, allowed: bool, among_counts: bool
) -> list[Assumption]:
    below, above = text.str.contains(_BELOW), text.str.contains(_ABOVE)
    if not (is_limit := below | above).any():
        return []
    if not allowed:
        raise CellError(
            is_limit,
            "is a limit, and not a number. Give the true number: an empty cell would bias the "
            "results. For a suppressed count, use larger regions. For a censored time, write the "
            "limit alone.",
        )
    if (opposed := below & values.is_in(values.filter(above).implode())).any():
        raise CellError(
            opposed,
            "is a range, since other rows are above that same limit. Give the measured numbers, "
            "or list the column as categorical in a study.",
        )
    exact = values.filter(~is_limit)
    # A laboratory reports nothing under its limit. A registry that hides 1 to 4 still gives 0.
    if (among_counts or (exact == 0).any()) and (exact == exact.round()).all():
        least = _LARGEST if among_counts else exact.filter(exact > 0).min()
        if least and (hidden := below & (values > 1) & (values <= least)).any():
            raise CellError(
                hidden,
                "seems to be a suppressed count. Give the true number, or a number that you "
                "choose for it, or leave the column out with --exclude.",
            )
    written = text.filter(is_limit)
    return [
        Assumption(
            f"{len(written):,} like {written[0]} read as the limit itself",
            "values written as above or below a limit were read as the limit itself",
        )
    ]


def finite(values: pl.Series) -> pl.Series:
    if values.is_infinite().any():
        raise CellError(values.is_infinite(), "is infinite. Correct it, or leave it empty.")
    if (huge := values.fill_nan(None).abs() > _LARGEST).any():
        raise CellError(huge, "is too large to be a measurement. Correct it, or leave it empty.")
    return values


def read_as_missing(cells: pl.Series, values: pl.Series) -> list[Assumption]:
    if values.null_count() == cells.null_count():
        return []
    words = {word.strip() for word in cells.filter(values.is_null()).drop_nulls().unique()} - {""}
    doubtful = sorted({word.lower() for word in words - MISSING_AMONG_TEXT})
    reported = f"{' and '.join(map(repr, doubtful))} counted as missing" if doubtful else None
    return [Assumption(f"{', '.join(sorted(words))} read as missing", reported)] * bool(words)


def _missing_notes(cells: pl.Series, values: pl.Series) -> list[Assumption]:
    notes = read_as_missing(cells, values)
    if notes and values.min() == 1 and (none := cells.str.contains(r"(?i)^\s*none\s*$")).any():
        raise CellError(none, "could mean zero or missing. Write 0, or leave it empty.")
    return notes


def _decimal_mark(
    found: Numerals, file_marks: Callable[[], Counter[str]], usual_mark: str | None
) -> str:
    if mark := found.mark:
        other = found.only("," if mark == "." else ".")
        if other.any():
            raise CellError(
                other, f'does not use "{mark}" as its decimal mark, as the column does. Correct it.'
            )
        if mark == "," and file_marks()["."] >= file_marks()[","]:
            raise CellError(
                found.only(","),
                "has a decimal comma, but other columns have decimal points. Use one mark "
                "throughout or, if this is a list of codes, list the column as categorical.",
            )
        return mark
    unsure = found.bare.str.contains(EITHER_MARK)
    if not unsure.any():
        return "."
    if len(marks := file_marks()) == 1:
        return next(iter(marks))
    if usual_mark and not marks and not found.bare.str.contains(",", literal=True).any():
        return usual_mark
    raise CellError(
        unsure,
        "could have a decimal mark or a thousands separator, and the rest of the table does not "
        "settle which. Save it without thousands separators, or with 2 or 4 decimals.",
    )
