"""What `extract` says of a feature table's columns, once the table is saved in another format."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, get_args

from cohortwise.common.errors import CohortwiseError
from cohortwise.common.spreadsheets import undefused
from cohortwise.modeling.dataset import Role
from cohortwise.tables.delimited import read_delimited
from cohortwise.tables.spelling import name_key

_NAME = "dictionary.csv"
_KEYS = ("column", "role", "known")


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
    for entry in entries:
        revision = entry.get("revision") or "1"
        if entry["role"] not in get_args(Role) or not revision.isdecimal():
            raise CohortwiseError(
                f"{file} has a role or revision for {entry['column']} that extract does not "
                "write. Correct it, or extract the table again."
            )
        entry["revision"] = int(revision)
    return entries


def _is_ours(file: Path) -> bool:
    with file.open("rb") as stream:
        header = stream.readline(1000)
    return all(key.encode() in header for key in _KEYS) and b"description" in header
