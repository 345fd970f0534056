"""Holds the names in a query to the vocabulary, since one that is misspelled would match nobody."""

from collections.abc import Iterator

from sqlglot import exp

from cohortwise.cohorts.compile.catalog import Catalog
from cohortwise.cohorts.compile.code_spelling import folded
from cohortwise.cohorts.compile.contract import contract
from cohortwise.cohorts.compile.definition import Definition
from cohortwise.cohorts.compile.vocabulary import names_of, values_of
from cohortwise.common.errors import did_you_mean

_MOST_SHOWN = 12


def respell_names(catalog: Catalog, definition: Definition, query: exp.Query) -> None:
    """`query` is the definition's, with its functions and parameters put in."""
    for column, literal in _comparisons(query):
        if (choices := _choices(catalog, definition, column)) is None:
            continue
        spelled = {folded(choice): choice for choice in choices}
        if folded(literal.name) not in spelled:
            if folded(literal.name) in names_of(catalog.code_lists, "infusion"):
                raise definition.mistake(
                    f"{column} never holds {literal.name} here. Infusions are in doses and "
                    "window_infusions, with the name under drug and the class under class. For one "
                    "that has no column, set summarised to yes in codes/vocabulary.csv.",
                    definition.mention(literal.name),
                )
            remedy = (
                f"Write one of: {', '.join(choices)}."
                if len(choices) <= _MOST_SHOWN
                else "Correct it, or add it to a list in codes/."
            )
            raise definition.mistake(
                f"no {column} is called {literal.name}. {remedy}"
                + did_you_mean(literal.name, choices),
                definition.mention(literal.name),
            )
        literal.set("this", spelled[folded(literal.name)])


def _comparisons(query: exp.Query) -> Iterator[tuple[str, exp.Literal]]:
    for literal in query.find_all(exp.Literal):
        parent = literal.parent
        if not literal.is_string or parent is None:
            continue
        if isinstance(parent, exp.NEQ) and "start" not in literal.meta:
            continue  # `<> $name` with a value that nobody has is a way to leave nobody out
        if isinstance(parent, exp.EQ | exp.NEQ | exp.NullSafeEQ | exp.NullSafeNEQ):
            other = parent.expression if literal is parent.this else parent.this
        elif isinstance(parent, exp.In):
            other = parent.this
        elif isinstance(parent, exp.If) and literal is parent.this and parent.parent:
            other = parent.parent.this  # CASE column WHEN 'name'
        else:
            continue
        if isinstance(other, exp.Column):
            yield other.name, literal


def _choices(catalog: Catalog, definition: Definition, column: str) -> list[str] | None:
    """What a column can hold, if it can only come from relations that declare that."""
    if any(alias.alias == column for alias in definition.query.find_all(exp.Alias)):
        return None
    raw = catalog.layout.tables
    choices: list[str] = []
    for name in definition.reads:
        read = catalog.definitions.get(name) or catalog.code_lists.get(name) or raw.get(name)
        if read is None or not {column, "*"}.intersection(read.columns):
            continue
        is_ours = isinstance(read, Definition) and read.bundled and name in contract()
        is_ours = is_ours and bool(contract()[name].readers)
        declared = contract()[name].columns.get(column) if is_ours else None
        if declared is None or not (declared.values or declared.terms):
            return None
        choices += declared.values
        for kind in declared.terms:
            choices += values_of(catalog.code_lists, kind, column)
    return list(dict.fromkeys(choices)) or None
