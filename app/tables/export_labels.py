"""The labels of an exported feature table. They say what a study must know if it travels alone."""

import re
from collections.abc import Mapping
from typing import Any

from cohortwise.common.conventions import UNNAMED
from cohortwise.common.feature_metadata import FeatureMetadata
from cohortwise.common.formats import FEATURE_TABLE_VERSION

_LONGEST_TITLE = 64  # bytes, in SPSS
_LONGEST_LABEL = 80  # bytes, in Stata
_TITLE = re.compile(
    r"cohortwise(?P<synthetic> synthetic)?(?P<timing> as-published| hindsight)? "
    r"(?P<window>[\d.]+h|stay) (?P<database>\S+) ?(?P<cohort>.*)"
)
_LABEL = re.compile(
    r"(?P<description>.*?)(?: \[(?P<unit>[^\]]*)\])?"
    r"(?: \((?P<mark>id|flag|outcome|comparator|after window)\))?"
)


def title_of(about: FeatureMetadata) -> str:
    timing = "as-published" if about.as_published else "hindsight" * about.holds_future
    words = ["cohortwise", "synthetic" * about.synthetic, timing, about.window]
    return cut(" ".join(filter(None, [*words, about.database, about.cohort])), _LONGEST_TITLE)


def label_of(entry: Mapping[str, Any]) -> str:
    mark = entry["role"]
    if mark == "feature":
        mark = "after window" * (entry["known"] == "after_window")
    end = f" [{cut(entry['unit'], 30)}]" * bool(entry["unit"]) + f" ({mark})" * bool(mark)
    return cut(entry["description"], _LONGEST_LABEL - len(end.encode())) + end


def metadata_in(title: str, labels: Mapping[str, str]) -> FeatureMetadata | None:
    if not (said := _TITLE.fullmatch(title)):
        return None
    return FeatureMetadata(
        format_version=FEATURE_TABLE_VERSION,
        cohort=said["cohort"] or None,
        database=said["database"],
        as_published=said["timing"] == " as-published",
        conventions=[UNNAMED] * (said["timing"] == " hindsight"),
        synthetic=bool(said["synthetic"]),
        window=said["window"],
        dictionary=[_entry(column, label) for column, label in labels.items()],
    )


def cut(text: str, most_bytes: int) -> str:
    return text.encode()[:most_bytes].decode(errors="ignore").rstrip()


def _entry(column: str, label: str) -> dict[str, Any]:
    said = _LABEL.fullmatch(label)
    assert said is not None
    role = "feature" if said["mark"] in (None, "after window") else said["mark"]
    is_late = said["mark"] in ("outcome", "after window") or column == "in_cohort"
    return {
        "column": column,
        "role": role,
        "unit": said["unit"] or "",
        "known": "after_window" if is_late else "in_window",
        "description": said["description"],
        "revision": None,
    }
