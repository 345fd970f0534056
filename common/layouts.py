"""The raw tables of each database, as `sql/sources/*/tables.toml` declares them."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, Literal

from cohortwise.common.errors import CohortwiseError, did_you_mean

Kind = Literal["integer", "double", "text", "timestamp", "date"]

DATABASES = ("mimic-iv", "eicu")

# Generated data is marked by this file in its folder, and by this table beside its stays table.
SYNTHETIC_FILE = "SYNTHETIC.txt"
SYNTHETIC_TABLE = "cohortwise_synthetic"

_KINDS: dict[str, Kind] = {
    "SMALLINT": "integer",
    "INTEGER": "integer",
    "BIGINT": "integer",
    "REAL": "double",
    "DOUBLE PRECISION": "double",
    "NUMERIC": "double",
    "CHAR": "text",
    "VARCHAR": "text",
    "TEXT": "text",
    "BOOLEAN": "text",
    "TIMESTAMP": "timestamp",
    "DATE": "date",
}


@dataclass(frozen=True)
class Column:
    name: str
    postgres_type: str
    booleans: tuple[str, ...] = ()
    """How the files spell true and false, if a database may hold the column as BOOLEAN."""

    @property
    def kind(self) -> Kind:
        """What the column is read as, whatever type a source gives it."""
        return _KINDS[self.postgres_type.partition("(")[0]]


@dataclass(frozen=True)
class TableLayout:
    name: str
    file: str
    """The path within a download, such as `icu/chartevents.csv.gz`."""
    schema: str
    optional: bool
    rows: dict[str, int]
    """By release, where known."""
    columns: dict[str, Column]
    optional_columns: tuple[str, ...] = ()
    """No bundled definition reads these, and a release may lack them."""


@dataclass(frozen=True)
class Layout:
    database: str
    title: str
    follow_up: str
    """How far its patients are followed, to end the sentence "They are followed ..."."""
    stays_table: str
    """Has a row for each ICU stay. Its presence tells the database, and its length the release."""
    stay_column: str
    schemas: tuple[str, ...]
    """Where builds usually put the stays table."""
    refused_releases: dict[str, str]
    """Each with what is wrong with it."""
    tables: dict[str, TableLayout]


@cache
def layout(database: str) -> Layout:
    if database not in DATABASES:
        raise CohortwiseError(
            f"There is no database called {database}. Choose {' or '.join(DATABASES)}."
            + did_you_mean(database, DATABASES)
        )
    file = files("cohortwise.sql") / "sources" / database.replace("-", "_") / "tables.toml"
    declared = tomllib.loads(file.read_text(encoding="utf-8"))
    return Layout(
        database=database,
        title=declared["title"],
        follow_up=declared["follow_up"],
        stays_table=declared["stays_table"],
        stay_column=declared["stay_column"],
        schemas=tuple(declared["schemas"]),
        refused_releases=declared.get("refused_releases", {}),
        tables={name: _table(name, table) for name, table in declared["tables"].items()},
    )


def _table(name: str, declared: dict[str, Any]) -> TableLayout:
    booleans = declared.get("booleans", {})
    return TableLayout(
        name=name,
        file=declared["file"],
        schema=declared["schema"],
        optional=declared.get("optional", False),
        rows=declared["rows"],
        optional_columns=tuple(declared.get("optional_columns", ())),
        columns={
            column: Column(column, postgres_type, tuple(booleans.get(column, ())))
            for column, postgres_type in declared["columns"].items()
        },
    )
