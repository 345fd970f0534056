"""The rows of `codes/indices.csv`: formulas over other features, each made into a definition."""

from collections.abc import Iterator, Mapping

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from cohortwise.cohorts.compile.binding import Binder
from cohortwise.cohorts.compile.catalog import Catalog
from cohortwise.cohorts.compile.code_lists import ADDED_IN, Cells
from cohortwise.cohorts.compile.constructs import require_portable
from cohortwise.cohorts.compile.definition import DIALECT, Definition
from cohortwise.common.errors import CohortwiseError, did_you_mean

_KEYS = ("stay_id", "window_name")


def index_definitions(catalog: Catalog, binder: Binder) -> Iterator[Definition]:
    """Each reads its own stay alone, so it can be run as a bundled definition is."""
    owners = {
        name: feature.name
        for feature in catalog.within("features", "scores")
        for _, name, _ in binder.columns(feature)
        if name not in _KEYS
    }
    for row in catalog.code_lists["indices"].rows:
        name, where = str(row["name"]), str(row.get(ADDED_IN) or "sql/codes/indices.csv")
        if name in owners:
            if row.get(ADDED_IN):
                raise CohortwiseError(f"{where}: there is already a column {name}. Rename it.")
            continue  # a user's column takes its place
        definition = Definition(f"index_{name}", where, _text(row, where, owners), bundled=True)
        require_portable(definition, catalog.functions)
        owners[name] = definition.name
        yield definition


def _text(row: Cells, where: str, owners: Mapping[str, str]) -> str:
    try:
        formula = exp.Paren(this=sqlglot.parse_one(str(row["formula"]).lstrip("= "), read=DIALECT))
    except SqlglotError:
        raise CohortwiseError(
            f"{where}: the formula cannot be read. Write it like lactate_first / albumin_first."
        ) from None
    if formula.find(exp.Query, exp.AggFunc, exp.Window, exp.Alias):
        raise CohortwiseError(
            f"{where}: a formula works on one stay's columns. For anything more, write a feature."
        )
    for column in list(formula.find_all(exp.Column)):
        if (name := column.name.lower()) not in owners:
            raise CohortwiseError(
                f"{where}: no feature is called {column.name}.{did_you_mean(name, owners)}"
            )
        column.replace(exp.column(name, owners[name], quoted=True))
    _missing_where_undefined(formula)
    label = " ".join(f"{row.get('label') or row['name']} [{row.get('unit') or ''}]".split())
    select = exp.select(*_KEYS, formula.as_(str(row["name"]), quoted=True)).from_("window_stays")
    for owner in sorted(
        {column.table for column in formula.find_all(exp.Column)} - {"window_stays"}
    ):
        select = select.join(exp.table_(owner), using=_KEYS, join_type="left")
    return f"{select.sql(DIALECT, comments=False)}  -- {label}"


def _missing_where_undefined(formula: exp.Expr) -> None:
    """Division by 0, and the logarithm or root of too small a number, give a missing value."""
    for node in reversed(list(formula.find_all(exp.Div, exp.Ln, exp.Sqrt))):
        if isinstance(node, exp.Div):
            node.set("expression", exp.func("nullif", node.expression, "0"))
        else:
            defined = node.this > 0 if isinstance(node, exp.Ln) else node.this >= 0
            node.set("this", exp.case().when(defined, node.this))
