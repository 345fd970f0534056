"""What a folder's results are of, so that a command replaces only earlier results of the same."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path

from cohortwise.common.errors import CohortwiseError
from cohortwise.common.output import known_as, private_folder, staged_folder
from cohortwise.common.written import Identity, digest, refuse_another
from cohortwise.tables import Table, TableSource, read_table
from cohortwise.tables.spelling import as_text, name_key

SHARE, PRIVATE = "share", "private"


@contextmanager
def results_folder(
    out: Path, command: str, inputs: Iterable[object], identity: Identity
) -> Iterator[Path]:
    """A staged folder with an empty share/ and private/."""
    with suppress(OSError, ValueError, AttributeError, LookupError, TypeError):
        results = json.loads((out / SHARE / "results.json").read_bytes())
        if results.get("command", "run") != command:
            raise CohortwiseError(f"{out} holds another command's results. Choose another --out.")
        # The first release kept no identity, but its results show this much.
        shown = {"study": results["study"]["name"], "outcome": name_key(results["outcome"])}
        refuse_another(out, {aspect: [name] for aspect, name in shown.items()}, identity)
    with staged_folder(out, [SHARE, PRIVATE], inputs=inputs, identity=identity) as staging:
        (staging / SHARE).mkdir()
        private_folder(staging / PRIVATE)
        yield staging


def names_of(source: TableSource, outcome: str, out: Path) -> list[str]:
    """A file is the same if it was corrected or moved, and a frame if its outcomes are the same."""
    if isinstance(source, str | PathLike):
        names = known_as(source, out)
        with suppress(OSError):  # a sheet of a workbook, or no file at all
            names.append(digest(Path(names[0])))
        return names
    table = read_table(source)
    return [f"a data frame of {len(table):,} rows, checksum {_checksum(table, outcome)}"]


def _checksum(table: Table, outcome: str) -> str:
    cells = as_text(table.grid.cells[table.find(outcome) or table.columns[0]])
    return hashlib.sha256(cells.fill_null("").str.join(",").item().encode()).hexdigest()[:8]
