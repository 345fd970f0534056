"""Telling what kind of source an address names."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from cohortwise.common.errors import CohortwiseError
from cohortwise.common.layouts import Layouts, layouts, named
from cohortwise.common.postgres import is_other_address, is_postgres_address

_DUCKDB_SUFFIXES = (".duckdb", ".ddb", ".db")
_KINDS = "a PhysioNet folder, a DuckDB file or a postgresql:// address"


@dataclass(frozen=True)
class Address:
    kind: Literal["folder", "duckdb", "postgres"]
    location: str = field(repr=False)  # may hold a password
    layouts: Layouts = field(repr=False)
    """The databases that it may hold: the one that its prefix names, or else any."""


def is_source(candidate: object, among: Layouts | None = None) -> bool:
    """Whether something is meant as a source of raw tables, rather than as a table of patients."""
    if not isinstance(candidate, str | os.PathLike):
        return False
    chosen, location = _split(os.fspath(candidate), among or layouts())
    path = _existing(location)
    if chosen or location.lower().endswith(_DUCKDB_SUFFIXES):
        return True
    return path.is_dir() or _is_duckdb(path) if path else is_other_address(location)


def parse_address(address: str | os.PathLike[str], among: Layouts) -> Address:
    if not isinstance(address, str | os.PathLike):
        raise CohortwiseError(f"The source is a {type(address).__name__}. Give {_KINDS}.")
    chosen, location = _split(os.fspath(address), among)
    among = chosen or among
    if is_postgres_address(location):
        return Address("postgres", location, among)
    path = _existing(location)
    if path is None and is_other_address(location):
        raise CohortwiseError(
            f"The source is not {_KINDS}. Write a server as the text "
            "postgresql://user@host:port/database."
        )
    if path is None:
        raise CohortwiseError(f"{location or 'The source'} does not exist. Give {_KINDS}.")
    if not os.access(path, os.R_OK):
        raise CohortwiseError(f"You may not read {path}. Ask its owner for permission.")
    if path.is_dir():
        return Address("folder", str(path), among)
    if _is_duckdb(path):
        return Address("duckdb", str(path), among)
    remedy = "Unpack it and give the folder." if path.suffix == ".zip" else f"Give {_KINDS}."
    raise CohortwiseError(f"{path} is neither a folder nor a DuckDB file. {remedy}")


def _split(text: str, among: Layouts) -> tuple[Layouts, str]:
    """The database that a prefix such as `name=` chooses, if any, and the rest."""
    prefix, equals, rest = text.partition("=")
    chosen = named(prefix, among) if equals and not _existing(text) else None
    return ([chosen], rest) if chosen else ([], text)


def _existing(location: str) -> Path | None:
    with suppress(OSError, RuntimeError, ValueError):
        path = Path(location).expanduser()  # the shell leaves ~ alone after a prefix
        if location and path.exists():
            return path
    return None


def _is_duckdb(file: Path) -> bool:
    if file.is_file():  # reading a pipe would use it up
        with suppress(OSError), file.open("rb") as stream:
            return stream.read(12)[8:] == b"DUCK"
    return False
