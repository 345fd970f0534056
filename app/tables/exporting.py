"""An extraction's tables, written again for other programs."""

import json
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import polars as pl
import pyreadstat

from cohortwise.common.errors import CohortwiseError, first_line
from cohortwise.common.formats import PARQUET
from cohortwise.common.progress import progress, warn
from cohortwise.tables.dictionary import EXPORTED, MANIFEST
from cohortwise.tables.export_labels import cut, label_of, title_of
from cohortwise.tables.reading import read_table
from cohortwise.tables.table import Table
from cohortwise.tables.writing import write_table

_WRITERS: dict[str, Callable[..., None]] = {
    "dta": partial(pyreadstat.write_dta, version=14),  # the first with Unicode
    "sav": pyreadstat.write_sav,
}
_LONGEST_NAME = {"dta": 32, "sav": 64}
_RESERVED = {
    "dta": r"byte|double|float|if|in|int|long|str\d+|strL|using|with",
    "sav": r"(?i)all|and|by|eq|ge|gt|le|lt|ne|not|or|to|with",
}
_STATA_LONG = 2_147_483_620  # larger values stand for missing


def export(folder: Path, wanted: str) -> None:
    """Write each parquet file's twin, and put in the manifest what the twin cannot hold."""
    manifest = json.loads((folder / MANIFEST).read_bytes())
    stems = [*(f"features_{name}" for name in manifest["windows"]), *manifest["tables"]]
    manifest |= {"format": wanted, EXPORTED: {}}
    longest: dict[str, Any] = {}  # dictionary.csv describes the longest window
    with progress(f"Writing the .{wanted} files", len(stems)) as advance:
        for stem in reversed(stems):
            try:
                table = read_table(folder / f"{stem}.{PARQUET}")
            except CohortwiseError as error:  # it is empty, or too large to hold
                warn(f"{stem} is written only as parquet. {str(error).partition('. ')[0]}.")
                continue
            assert table.metadata is not None
            features = table.dictionary if table.metadata.window else {}
            known = {name: entry["known"] for name, entry in features.items()}
            longest = longest or known
            manifest[EXPORTED][stem] = {
                "title": title_of(table.metadata),
                "window": table.metadata.window,
                "attrition": table.metadata.attrition,
                "known": {name: when for name, when in known.items() if when != longest[name]},
                "names": _write(table, folder / f"{stem}.{wanted}", wanted),
            }
            advance(1)
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")


def legal_names(columns: Iterable[str], wanted: str) -> dict[str, str]:
    """A long name loses its middle, since its end tells the lowest from the highest."""
    longest, names = _LONGEST_NAME[wanted], dict[str, str]()
    for column in columns:
        name = re.sub(r"\W", "_", column)
        if not name[0].isalpha() or re.fullmatch(_RESERVED[wanted], name):
            name = f"v_{name}"
        names[column] = name
    taken = {n.lower() for c, n in names.items() if c == n and len(n.encode()) <= longest}
    for column, name in names.items():
        if column == name and len(name.encode()) <= longest:
            continue
        ending = re.search(r"(_[a-z0-9]{1,9})?$", name)
        assert ending is not None
        start, ends = name[: ending.start()], (f"{n if n > 1 else ''}{ending[0]}" for n in count(1))
        tried = (cut(start, longest - len(end)) + end for end in ends)
        names[column] = next(each for each in tried if each.lower() not in taken)
        taken.add(names[column].lower())
    return names


def _write(table: Table, file: Path, wanted: str) -> dict[str, str]:
    """Gives the former name of each column that had to be renamed."""
    cells = table.grid.cells.with_columns(pl.col(pl.Boolean).cast(pl.Int8))
    file.touch(0o600)  # patients' rows
    if wanted == "csv":
        write_table(Table(table.name, replace(table.grid, cells=cells)), {}, file)
        return {}
    assert table.metadata is not None
    names = legal_names(cells.columns, wanted)
    columns = (_storable(column).alias(names[column.name]) for column in cells)
    try:
        _WRITERS[wanted](
            pl.DataFrame(list(columns)),
            file,
            file_label=title_of(table.metadata),
            column_labels={
                names[name]: label_of(e) for name, e in table.dictionary.items() if name in names
            },
        )
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise CohortwiseError(
            f"{file.name} could not be written: {first_line(error)}. Check that its disk has room, "
            "or choose another --format."
        ) from None
    renamed = {new: old for old, new in names.items() if new != old}
    if renamed:
        changes = ", ".join(f"{old} is {new}" for new, old in renamed.items())
        warn(f"In {file.name}, {changes}.")
    return renamed


def _storable(column: pl.Series) -> pl.Series:
    if not column.dtype.is_integer():
        return column
    numbers = column.cast(pl.Float64)
    return numbers if (numbers.abs() > _STATA_LONG).any() else column.cast(pl.Int32)
