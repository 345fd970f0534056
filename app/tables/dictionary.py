"""What `extract` says of a feature table: in its metadata, or in the dictionary beside it."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, get_args

from cohortwise.common.errors import CohortwiseError
from cohortwise.common.feature_metadata import FeatureMetadata
from cohortwise.common.spreadsheets import undefused
from cohortwise.modeling.data.dataset import Role
from cohortwise.tables.delimited import read_delimited
from cohortwise.tables.spelling import name_key
from cohortwise.tables.table import Table

_NAME = "dictionary.csv"
_HEADER = [b"column", b"role", b"unit", b"known", b"description"]


def feature_metadata(table: Table) -> FeatureMetadata | None:
    if table.metadata and table.metadata.window is None:
        raise CohortwiseError(
            f"{table.name} was written by extract, but is not a table of features. Give one of "
            "the features_*.parquet files beside it."
        )
    return table.metadata


def dictionary_beside(table: Path, columns: Sequence[str]) -> list[dict[str, Any]]:
    """The entries of the folder's dictionary, if it is ours and describes this table."""
    file = table.with_name(_NAME)
    if file == table or not file.is_file() or not _is_ours(file):
        return []
    rows = read_delimited(file, "utf-8").cells.fill_null("").to_dicts()
    entries: list[dict[str, Any]] = [{k: undefused(v) for k, v in row.items()} for row in rows]
    ours, theirs = {name_key(e["column"]) for e in entries}, set(map(name_key, columns))
    if name_key("stay_id") not in theirs and 2 * len(ours & theirs) <= len(theirs):
        return []
    if odd := [entry["column"] for entry in entries if entry.get("role") not in get_args(Role)]:
        raise CohortwiseError(
            f"{file} gives {odd[0]} a role other than {', '.join(get_args(Role))}. Correct it."
        )
    revisions = _revisions(table.with_name("manifest.json"))
    return [
        entry | {"revision": None if revisions is None else revisions.get(entry["column"], 1)}
        for entry in entries
    ]


def _revisions(manifest: Path) -> dict[str, int] | None:
    """Those above 1. Without the manifest they are not known."""
    if not manifest.is_file():
        return None
    try:
        stored = json.loads(manifest.read_bytes()).get("revisions", {})
        return {name: int(revision) for name, revision in stored.items()}
    except (ValueError, TypeError, AttributeError):
        raise CohortwiseError(f"{manifest} is damaged. Copy or extract it again.") from None


def _is_ours(file: Path) -> bool:
    with file.open("rb") as stream:
        return re.findall(rb"[a-z]+", stream.readline(1000))[: len(_HEADER)] == _HEADER
