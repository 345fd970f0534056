"""The relations that sources supply and users' SQL reads, as `sql/contract.toml` defines them."""

import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, Literal

from sqlglot import exp

from cohortwise.cohorts.compile.definition import DIALECT, Definition
from cohortwise.common.errors import CohortwiseError
from cohortwise.common.layouts import Layout

# The file of a relation that its source does not give.
UNSUPPLIED = "sql/contract.toml"


@dataclass(frozen=True)
class Column:
    meaning: str
    type: str = ""
    """Given for what a source supplies."""
    values: tuple[str, ...] = ()
    """Every text that it can hold, if that is fixed."""
    terms: tuple[str, ...] = ()
    """The kinds of term whose names it holds."""
    between: tuple[int, ...] = ()
    """The least and greatest number that it can hold, if those are fixed."""
    filled: bool = False
    """Whether no row may leave it NULL."""
    optional: bool = False
    """Whether a source may leave it out, and so have it NULL."""


@dataclass(frozen=True)
class Relation:
    about: str
    columns: dict[str, Column]
    readers: str = ""
    """Which of a user's queries may read it."""
    supplied: Literal["required", "optional", ""] = ""
    """Whether a source must give it, or may. The others are worked out from those."""
    part_of: str = ""
    """The relation whose columns it has, and which stands in if a source lacks it."""


@cache
def contract() -> dict[str, Relation]:
    said = tomllib.loads((files("cohortwise.sql") / "contract.toml").read_text(encoding="utf-8"))
    relations = {}
    for name, each in said.items():
        columns = said[each.get("part_of", name)]["columns"]
        relations[name] = Relation(**each | {"columns": {n: _column(columns[n]) for n in columns}})
    return relations


def _column(said: str | dict[str, Any]) -> Column:
    if isinstance(said, str):
        return Column(said)
    lists: dict[str, Any] = {k: tuple(v) for k, v in said.items() if isinstance(v, list)}
    return Column(**said | lists)


def supplied_relations(layout: Layout, given: Mapping[str, Definition]) -> Iterator[Definition]:
    """Holds a source to the contract, and gives an empty relation for each that it may lack."""
    for name, relation in contract().items():
        if name in given and relation.supplied:
            required = (each for each, column in relation.columns.items() if not column.optional)
            if absent := [each for each in required if each not in given[name].columns]:
                raise given[name].mistake(
                    f"a source's {name} must give {', '.join(absent)}. Add each by name, as NULL "
                    "where the database has nothing for it."
                )
        elif relation.supplied == "required":
            raise CohortwiseError(
                f"{layout.folder} has no {name}.sql, which every source needs. It must give "
                f"{', '.join(relation.columns)}."
            )
        elif relation.supplied:
            nulls = (exp.cast(exp.null(), c.type).as_(n) for n, c in relation.columns.items())
            query = exp.select(*nulls).where(exp.false())
            if relation.part_of:
                query = exp.select(*relation.columns).from_(relation.part_of)
            yield Definition(name, UNSUPPLIED, query.sql(DIALECT), bundled=True)


def all_columns(definition: Definition) -> list[str]:
    """Its own, and any that it leaves to the contract."""
    relation = contract().get(definition.name)
    left = relation.columns if relation and relation.supplied else ()
    return list(dict.fromkeys([*definition.columns, *left]))


def with_contract_types(definition: Definition, query: exp.Query) -> exp.Query:
    """A user's relation of a source, in which a bare NULL or a whole number would be mistyped."""
    relation = contract().get(definition.name)
    if relation is None or not relation.supplied:
        return query
    columns = []
    for name in all_columns(definition):
        value = exp.column(name) if name in definition.columns else exp.null()
        declared = relation.columns.get(name)
        columns.append(exp.cast(value, declared.type).as_(name) if declared else value)
    return exp.select(*columns).from_(query.subquery("supplied", copy=False), copy=False)
