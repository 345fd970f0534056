"""When two names or labels are the same, and which words mean missing, yes and no."""

import re
import unicodedata

import polars as pl

from cohortwise.common.labels import label_key, tidy

_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!")

# Exact spellings, because "Na", "None", "-" and "Unknown" are real categories.
MISSING_AMONG_TEXT = frozenset(
    ("", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", "NaT", "\\N", ".", "?", *_ERRORS)
)
MISSING_AMONG_NUMBERS = frozenset(marker.lower() for marker in MISSING_AMONG_TEXT) | {
    *("n.a", "n.a.", "none", "missing", "unknown", "not available", "not recorded", "not done"),
    *("-", "--", "---", "–", "—", "/", "..", "...", "缺失", "未测", "未查", "결측"),
}
YES = frozenset(("1", "yes", "y", "true", "t", "是", "有", "예"))
NO = frozenset(("0", "no", "n", "false", "f", "否", "无", "無", "아니오", "아니요"))
TOTALS = re.compile(r"(grand )?totals?:?|sum|mean|average|合计|总计|合計|합계|총계")


def name_key(name: str) -> str:
    return re.sub(r"[\s_.-]+", "", unicodedata.normalize("NFKC", tidy(name)).casefold())


def as_text(cells: pl.Series) -> pl.Series:
    """Any column as tidy text, with null where a value is missing."""
    if cells.dtype.is_float():
        return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    text = cells.cast(pl.String)
    if text.str.contains(r"[^ -~]|  ").any():
        text = text.str.replace_all("[\x00\u200b\ufeff]", "").str.normalize("NFC")
        text = text.str.replace_all(r"\s+", " ")
    text = text.str.strip_chars()
    return blank(text, text.is_in(list(MISSING_AMONG_TEXT)))


def blank(values: pl.Series, where: pl.Series) -> pl.Series:
    return values.zip_with(~where.fill_null(False), values.clear(1)) if where.any() else values


def without_markers(text: pl.Series) -> pl.Series:
    """Null for every word that, among numbers or dates, can only mean missing."""
    return blank(text, text.str.to_lowercase().is_in(list(MISSING_AMONG_NUMBERS)))


def spellings(text: pl.Series) -> dict[str, list[str]]:
    """Each label's spellings, the commonest first."""
    counts = text.drop_nulls().rename("label").value_counts()
    found: dict[str, list[str]] = {}
    for label, _ in sorted(counts.rows(), key=lambda row: (-row[1], row[0].isupper(), row[0])):
        found.setdefault(label_key(label), []).append(label)
    return found
