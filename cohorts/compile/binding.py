"""Makes a definition runnable, by putting functions and parameters into its syntax tree."""

from collections.abc import Mapping

from sqlglot import exp

from cohortwise.cohorts.compile.catalog import Catalog
from cohortwise.cohorts.compile.code_lists import Cells
from cohortwise.cohorts.compile.contract import with_contract_types
from cohortwise.cohorts.compile.definition import Definition, outside_tables
from cohortwise.cohorts.compile.names import respell_names
from cohortwise.cohorts.compile.parameters import Parameter
from cohortwise.cohorts.compile.vocabulary import KINDS, summarised

_DEEPEST_CALL = 20


class Binder:
    def __init__(self, catalog: Catalog, parameters: Mapping[str, Parameter | None]) -> None:
        self._catalog = catalog
        self.parameters = parameters
        self.used: dict[str, Parameter | None] = {}

    def bind(self, definition: Definition, **extra: Parameter) -> exp.Query:
        query = definition.query.copy()
        if self._kinds(definition) and isinstance(query, exp.Select):
            columns = [_for_term(*column) for column in self.columns(definition)]
            query.set("expressions", columns)
        for placeholder in self._inline_functions(definition, query, depth=0):
            name = placeholder.name.lower()
            if name not in extra and name not in self.parameters:
                raise definition.mistake(
                    f"${name} has no value. Give one with --set {name}=VALUE.",
                    max(definition.text.find(f"${placeholder.name}"), 0),
                )
            value = (
                extra[name] if name in extra else self.used.setdefault(name, self.parameters[name])
            )
            placeholder.replace(_bracketed(exp.convert(value)))
        if not definition.bundled:
            respell_names(self._catalog, definition, query)
            if self._catalog.folders.get(definition.name) == "sources":
                return with_contract_types(definition, query)
        return query

    def applies(self, definition: Definition) -> bool:
        """False if it is `-- only with:` some parameters, and none of them is set."""
        names = definition.listed("only with")
        return not names or any(map(self.parameters.get, names))

    def columns(self, definition: Definition) -> list[tuple[exp.Expr, str, Cells]]:
        """Columns and names. One that uses $measure or the like comes once for each term."""
        kinds, catalog = self._kinds(definition), self._catalog
        by_kind: dict[str | None, list[exp.Expr]] = {}
        for column in definition.query.selects:
            used = {node.name for node in column.find_all(exp.Placeholder)} if kinds else set()
            by_kind.setdefault(next(filter(used.__contains__, kinds), None), []).append(column)
        found: list[tuple[exp.Expr, str, Cells]] = []
        for kind, columns in by_kind.items():
            if kind is None:
                found += [(column, column.output_name, {}) for column in columns]
                continue
            for term in summarised(
                catalog.code_lists, kind, catalog.database, catalog.source_lists
            ):
                found += [(c, c.alias.replace(kind, str(term[kind]), 1), term) for c in columns]
        return found

    def _kinds(self, definition: Definition) -> list[str]:
        """A parameter that was given a value under such a name stays the user's own."""
        own = () if definition.bundled else self.parameters
        return [kind for kind in KINDS if f"${kind}" in definition.text and kind not in own]

    def _inline_functions(
        self, definition: Definition, tree: exp.Expr, depth: int
    ) -> list[exp.Placeholder]:
        """Gives the placeholders that the tree then holds."""
        found = list(tree.find_all(exp.Anonymous, exp.Placeholder))
        calls = [node for node in found if isinstance(node, exp.Anonymous)]
        if not calls:
            return [node for node in found if isinstance(node, exp.Placeholder)]
        # Innermost calls come first, so that arguments hold no call when they are copied.
        for call in reversed(calls):
            function = self._catalog.functions[call.name.lower()]
            body = exp.Paren(this=function.query.selects[0].unalias().copy())
            if depth > _DEEPEST_CALL:
                raise function.mistake(f"{function.name} calls itself, which it may not.")
            placeholders = self._inline_functions(function, body, depth + 1)
            slots = [node for node in placeholders if node.name.isdigit()]
            wanted = max((int(slot.name) for slot in slots), default=0)
            if len(call.expressions) != wanted:
                raise definition.mistake(f"{function.name} takes {wanted} in its brackets.", call)
            for slot in slots:
                slot.replace(_bracketed(call.expressions[int(slot.name) - 1].copy()))
            call.replace(_bracketed(body.this))
        return list(tree.find_all(exp.Placeholder))


def redirect(query: exp.Query, targets: Mapping[str, str | exp.Query]) -> exp.Query:
    """Have a query read other relations, or queries, under the names that it knows."""
    if all(isinstance(target, str) and target == name for name, target in targets.items()):
        return query
    for table in outside_tables(query):
        target = targets.get(table.name, table.name)
        if isinstance(target, exp.Query):
            table.replace(target.subquery(table.alias_or_name))
        elif target != table.name:
            table.replace(exp.table_(target, alias=table.alias_or_name))
    return query


def _for_term(column: exp.Expr, name: str, term: Cells) -> exp.Expr:
    copy = column.copy()
    if term:
        for slot in list(copy.find_all(exp.Placeholder)):
            if slot.name in term:
                slot.replace(exp.convert(term[slot.name]))
        copy.set("alias", exp.to_identifier(name, quoted=True))
        copy.comments = None
    return copy


def _bracketed(node: exp.Expr) -> exp.Expr:
    is_operator = isinstance(node, exp.Binary | exp.Predicate | exp.Not | exp.Neg)
    return exp.Paren(this=node) if is_operator else node
