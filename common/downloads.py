"""Finding the files of a PhysioNet download, however it was fetched and unpacked."""

import os
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from io import BufferedIOBase, BufferedReader
from pathlib import Path
from typing import cast

from isal import igzip, isal_zlib

from cohortwise.common.errors import CohortwiseError
from cohortwise.common.layouts import SYNTHETIC_FILE, Layout, Layouts, layouts

# In order of preference: PhysioNet's own form comes first, and carries a checksum.
_FORMATS = (".csv.gz", ".csv", ".parquet")
_DEEPEST = 4  # wget leaves physionet.org/files/<database>/<release>
_MOST_FOLDERS = 2000
_GZIP_MAGIC = b"\x1f\x8b"
_HEADER_BYTES = 2**14


@dataclass(frozen=True)
class Download:
    layout: Layout
    root: Path
    copies: dict[str, list[Path]]
    """The files of each table that is there, the preferred one first."""

    @property
    def synthetic(self) -> bool:
        return (self.root / SYNTHETIC_FILE).exists()

    def file(self, table: str) -> Path:
        preferred, *others = self.copies[table]
        for other in others:
            if _format(other) == _format(preferred) or _differs_from_archive(other, preferred):
                raise CohortwiseError(
                    f"{preferred} and {other} are different copies of one table. "
                    "Move away the one that should not be read."
                )
        return preferred


def find_downloads(folder: Path, among: Layouts) -> list[Download]:
    """Every download in or beneath a folder."""
    if folder.name.lower() in _modules(among) and (whole := _downloads_at(folder.parent, among)):
        return whole
    found: list[Download] = []
    queue = deque([(folder, 0)])
    for _ in range(_MOST_FOLDERS):
        if not queue:
            return found
        current, depth = queue.popleft()
        if here := _downloads_at(current, among):
            found += here
        elif depth < _DEEPEST:
            queue += [(Path(entry), depth + 1) for entry in _entries(current) if _is_folder(entry)]
    raise CohortwiseError(
        f"{folder} has more than {_MOST_FOLDERS:,} folders to search. Name the download's own."
    )


def uncompressed(raw: BufferedReader) -> BufferedIOBase:
    """The text of a CSV file. Its first bytes decide, as browsers unpack files without renaming."""
    if raw.peek(2).startswith(_GZIP_MAGIC):
        return cast(BufferedIOBase, igzip.IGzipFile(fileobj=raw))  # type: ignore[no-untyped-call]
    return raw


def _modules(among: Layouts) -> set[str]:
    return {module for each in among for module in each.modules}


def _downloads_at(root: Path, among: Layouts) -> list[Download]:
    copies: dict[str, list[Path]] = {}
    for file in sorted(
        _table_files(root, _modules(among)), key=lambda file: _FORMATS.index(_format(file))
    ):
        copies.setdefault(file.name.lower().removesuffix(_format(file)), []).append(file)
    return [
        Download(each, root, {table: copies[table] for table in each.tables if table in copies})
        for each in among
        if each.stays_table in copies and each is _owner(root, copies, each.stays_table, among)
    ]


def _owner(root: Path, copies: dict[str, list[Path]], stays_table: str, among: Layouts) -> Layout:
    """Databases can give their stays tables one name. Its key tells them apart or, where that
    cannot be read, its place and the other files do."""
    rivals = {e.database: e for e in (*layouts(), *among) if e.stays_table == stays_table}.values()
    file = copies[stays_table][0]
    names = _column_names(file) if len(rivals) > 1 else set()
    return max(
        rivals,
        key=lambda each: (
            each.stay_column in names,
            each in among,
            file.parent != root and bool(each.modules),
            sum(table in copies for table in each.tables) / len(each.tables),
        ),
    )


def _column_names(file: Path) -> set[str]:
    """Empty for a damaged file, which is reported when it is read."""
    with suppress(OSError, EOFError, ValueError, isal_zlib.error):  # type: ignore[arg-type]
        if _format(file) == ".parquet":
            import pyarrow.parquet as pq  # slow to import

            return {name.lower() for name in pq.read_schema(file).names}
        with file.open("rb") as raw:
            start = uncompressed(raw).read(_HEADER_BYTES).decode("ascii", errors="replace")
        return set(re.findall(r"\w+", start.lower()))
    return set()


def _table_files(root: Path, modules: set[str]) -> Iterator[Path]:
    entries = _entries(root)
    for module in [entry for entry in entries if entry.name.lower() in modules]:
        entries += _entries(Path(module))
    for entry in entries:
        if entry.name.lower().endswith(_FORMATS):
            # Some unpackers put each file in a folder of the same name.
            file = Path(entry, entry.name) if _is_folder(entry) else Path(entry)
            if file.is_file():
                yield file


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    with suppress(OSError), os.scandir(folder) as entries:
        return sorted((e for e in entries if not e.name.startswith(".")), key=lambda e: e.name)
    return []


def _is_folder(entry: os.DirEntry[str]) -> bool:
    with suppress(OSError):
        return entry.is_dir()
    return False


def _format(file: Path) -> str:
    return next(suffix for suffix in _FORMATS if file.name.lower().endswith(suffix))


def _differs_from_archive(file: Path, archive: Path) -> bool:
    """A gzip file ends with the length of its text, modulo 2**32."""
    if (_format(file), _format(archive)) != (".csv", ".csv.gz"):
        return False
    with archive.open("rb") as stream:
        stream.seek(max(0, archive.stat().st_size - 4))
        return int.from_bytes(stream.read(), "little") != file.stat().st_size % 2**32
