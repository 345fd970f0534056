"""Telling what kind of source an address names."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from cohortwise.common.errors import CohortwiseError
from cohortwise.common.postgres import is_other_address, is_postgres_address

_PREFIX = re.compile(r"(?:(eicu)|mimic(?:[-_]?iv)?)=", re.IGNORECASE)
_DUCKDB_SUFFIXES = (".duckdb", ".ddb", ".db")
_KINDS = "a PhysioNet folder, a DuckDB file or a postgresql:// address"


@dataclass(frozen=True)
class Address:
    kind: Literal["folder", "duckdb", "postgres"]
    location: str = field(repr=False)  # may hold a password
    database: str | None
    """What the prefix chose, if there was one."""


def is_source(candidate: object) -> bool:
    """Whether something is meant as a source of raw tables, rather than as a table of patients."""
    if not isinstance(candidate, str | os.PathLike):
        return False
    database, location = _split(os.fspath(candidate))
    path = _existing(location)
    if database or location.lower().endswith(_DUCKDB_SUFFIXES):
        return True
    return path.is_dir() or _is_duckdb(path) if path else is_other_address(location)


def parse_address(address: str | os.PathLike[str]) -> Address:
    if not isinstance(address, str | os.PathLike):
        raise CohortwiseError(f"The source is a {type(address).__name__}. Give {_KINDS}.")
    database, location = _split(os.fspath(address))
    if is_postgres_address(location):
        return Address("postgres", location, database)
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
        return Address("folder", str(path), database)
    if _is_duckdb(path):
        return Address("duckdb", str(path), database)
    remedy = "Unpack it and give the folder." if path.suffix == ".zip" else f"Give {_KINDS}."
    raise CohortwiseError(f"{path} is neither a folder nor a DuckDB file. {remedy}")


def _split(text: str) -> tuple[str | None, str]:
    prefix = _PREFIX.match(text)
    if prefix is None or _existing(text):
        return None, text
    return "eicu" if prefix[1] else "mimic-iv", text[prefix.end() :]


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
