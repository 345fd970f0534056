"""Connecting to Postgres, with errors that name the remedy and never show a password."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from cohortwise.common.errors import CohortwiseError, first_line, without_passwords
from cohortwise.common.platforms import PASSWORD_FILE

if TYPE_CHECKING:
    from psycopg import Connection

_SCHEME = re.compile(r"postgres(?:ql)?(?:\+\w+)?://", re.IGNORECASE)
_MALFORMED = (
    "The Postgres address cannot be read. Write it as postgresql://user@host:port/database, and "
    f"put the password in {PASSWORD_FILE} or PGPASSWORD. Inside an address, @ is written %40, "
    "/ is %2F, & is %26 and % is %25."
)
# A server that has gone silent is given up after about a minute and a half.
_DEFAULTS = {"keepalives_idle": "30", "keepalives_interval": "10", "keepalives_count": "6"}
_CONNECT_SECONDS = "15"
# By SQLSTATE, or by its first two characters.
_REMEDIES = {
    "42501": "Ask the server's administrator for the permission.",
    "57014": "If statement_timeout stopped it, ask for a longer one, or add "
    "?options=-c%20statement_timeout%3D0 to the address.",
    "53": "The server ran short of memory or disk. Try again later, or ask its administrator.",
    "22": "Run `cohortwise check` on the source, and look for a value of the wrong type.",
}


def is_postgres_address(text: str) -> bool:
    return _SCHEME.match(text) is not None


def is_other_address(text: str) -> bool:
    """Whether text may hold a password, and so must not be echoed as the name of a file."""
    shaped = re.search(r"^[\w+:]{2,}:[/\\]|\b(?:dbname|host)\s*=", text)
    return shaped is not None or without_passwords(text) != text


@contextmanager
def connect(address: str) -> Iterator["Connection[Any]"]:
    """A connection in autocommit mode."""
    import psycopg

    try:
        connection = psycopg.connect(autocommit=True, **_parameters(address))
    except psycopg.Error as error:
        cause = first_line(error).removeprefix("connection failed: ")
        raise CohortwiseError(
            f"Could not connect to Postgres: {cause}. Check that the server is "
            f"running, and check the address, the PG* variables and {PASSWORD_FILE}."
        ) from None
    try:
        yield connection
    finally:
        connection.close()


def describe(connection: "Connection[Any]") -> str:
    return f"Postgres database {connection.info.dbname} on {connection.info.host}"


@contextmanager
def explained_errors(connection: "Connection[Any]") -> Iterator[None]:
    import psycopg

    label = describe(connection)
    try:
        yield
    except psycopg.Error as error:
        if connection.broken or connection.closed:
            raise CohortwiseError(
                f"The connection to {label} was lost: {first_line(error)}. Nothing was changed "
                "or written. Run the command again."
            ) from None
        state = error.sqlstate or ""
        remedy = _REMEDIES.get(state) or _REMEDIES.get(state[:2], "")
        raise CohortwiseError(f"{label} answered: {first_line(error)}. {remedy}".strip()) from None


def _parameters(address: str) -> dict[str, Any]:
    from psycopg import ProgrammingError
    from psycopg.conninfo import conninfo_to_dict

    rest = _SCHEME.sub("", address, count=1)
    # libpq would take what follows a bare @ or / in a password for a host, and print it.
    if re.search("[@/].*@", rest):
        raise CohortwiseError(_MALFORMED)
    try:
        given = conninfo_to_dict(f"postgresql://{rest}")
    except (ProgrammingError, UnicodeError):
        raise CohortwiseError(_MALFORMED) from None
    if not re.fullmatch(r"[\d,]*", str(given.get("port", ""))):
        raise CohortwiseError(_MALFORMED)
    return {
        **_DEFAULTS,
        "connect_timeout": os.environ.get("PGCONNECT_TIMEOUT", _CONNECT_SECONDS),
        "fallback_application_name": "cohortwise",
        **given,
        "client_encoding": "UTF8",
    }
