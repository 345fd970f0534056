"""What `extract` says of a feature table: in its metadata, the files beside it, or its labels."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

from cohortwise.common.errors import CohortwiseError
from cohortwise.common.feature_metadata import FeatureMetadata
from cohortwise.common.spreadsheets import undefused
from cohortwise.modeling.data.dataset import Role
from cohortwise.tables.delimited import read_delimited
from cohortwise.tables.export_labels import metadata_in
from cohortwise.tables.grid import Grid
from cohortwise.tables.spelling import name_key
from cohortwise.tables.table import Table

MANIFEST = "manifest.json"
EXPORTED = "exported"

_NAME = "dictionary.csv"
_HEADER = [b"column", b"role", b"unit", b"known", b"description"]


def feature_metadata(table: Table) -> FeatureMetadata | None:
    if table.metadata and table.metadata.window is None:
        raise CohortwiseError(
            f"{table.name} was written by extract, but is not a table of features. Give one of "
            "the features_*.parquet files beside it."
        )
    return table.metadata


def described(path: Path, grid: Grid, marked: bool) -> Table:
    """A table with no metadata of its own, with all that its folder or its labels say of it."""
    entries = _dictionary_beside(path, list(grid.headings))
    file = path.with_name(MANIFEST)
    try:
        manifest = json.loads(file.read_bytes()) if entries and file.is_file() else {}
        revisions = {name: int(n) for name, n in manifest.get("revisions", {}).items()}
        export = _export_of(path, grid, manifest.get(EXPORTED, {}))
        for entry in entries:  # without the manifest, revisions are not known
            entry["revision"] = revisions.get(entry["column"], 1) if manifest else None
        if export:
            entries = [e | {"known": export["known"].get(e["column"], e["known"])} for e in entries]
            stored = manifest | export | {"dictionary": entries}
            metadata = FeatureMetadata.from_json(json.dumps(stored), path.name)
            return Table(path.name, _renamed(grid, export["names"]), metadata, marked)
    except (ValueError, TypeError, AttributeError, KeyError):
        raise CohortwiseError(f"{file} is damaged. Copy or extract it again.") from None
    if from_labels := metadata_in(grid.title, grid.labels):
        return Table(path.name, grid, from_labels, marked)
    return Table(path.name, grid, None, marked or bool(manifest.get("synthetic")), entries)


def _export_of(path: Path, grid: Grid, exports: Mapping[str, Any]) -> dict[str, Any] | None:
    """A file's title outlasts its name, and tells it from another extraction's of that name."""
    if metadata_in(grid.title, {}):
        return next((each for each in exports.values() if each["title"] == grid.title), None)
    return exports.get(Path(path.name.removesuffix(".gz")).stem)


def _renamed(grid: Grid, names: Mapping[str, str]) -> Grid:
    """Under the names that the columns had before they were made legal."""
    new = {name: old for name, old in names.items() if old not in grid.headings}
    return replace(
        grid,
        cells=grid.cells.rename(new, strict=False),
        headings={new.get(name, name): heading for name, heading in grid.headings.items()},
        codes={new.get(name, name): codes for name, codes in grid.codes.items()},
    )


def _dictionary_beside(table: Path, columns: Sequence[str]) -> list[dict[str, Any]]:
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
    return entries


def _is_ours(file: Path) -> bool:
    with file.open("rb") as stream:
        return re.findall(rb"[a-z]+", stream.readline(1000))[: len(_HEADER)] == _HEADER
