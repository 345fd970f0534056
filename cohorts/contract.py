"""The relations that a user's SQL reads, as `sql/contract.toml` defines their columns."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files


@dataclass(frozen=True)
class Column:
    meaning: str
    values: tuple[str, ...] = ()
    """Every text that it can hold, if that is fixed."""
    terms: tuple[str, ...] = ()
    """The kinds of term whose names it holds."""


@dataclass(frozen=True)
class Relation:
    about: str
    readers: str
    columns: dict[str, Column]


@cache
def contract() -> dict[str, Relation]:
    text = (files("cohortwise.sql") / "contract.toml").read_text(encoding="utf-8")
    return {
        name: Relation(
            declared["about"],
            declared["readers"],
            {
                column: Column(said)
                if isinstance(said, str)
                else Column(
                    said["meaning"], tuple(said.get("values", ())), tuple(said.get("terms", ()))
                )
                for column, said in declared["columns"].items()
            },
        )
        for name, declared in tomllib.loads(text).items()
    }
