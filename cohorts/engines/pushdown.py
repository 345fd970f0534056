"""Works out from the SQL which columns and rows of the raw tables it can possibly look at."""

from collections.abc import Collection, Iterator
from typing import Any

import duckdb
from sqlglot import exp

from cohortwise.cohorts.compile.definition import outside_tables
from cohortwise.cohorts.compile.plan import Plan
from cohortwise.cohorts.engines.duckdb_runner import create_table, fetch
from cohortwise.cohorts.storage.scans import RowFilter, Scan
from cohortwise.common.layouts import TableLayout


def table_scans(plan: Plan) -> list[Scan]:
    """Also writes the items into the plan's queries, where indexes and file statistics see them."""
    tables = plan.catalog.layout.tables
    constants: set[str] = set()
    for step in plan.steps.values():
        if constants.issuperset(step.reads):
            constants.add(step.name)

    scans: dict[str, Scan] = {}
    with duckdb.connect(config={"threads": 1}) as scratch:
        created: set[str] = set()

        def listed(test: exp.In) -> list[Any] | None:
            query = test.args.get("query")
            if query is None:
                literal = all(isinstance(item, exp.Literal) for item in test.expressions)
                return [item.to_py() for item in test.expressions] if literal else None
            reads = {table.name for table in outside_tables(query.unnest().copy())}
            if not constants.issuperset(reads):
                return None
            for constant in plan.leading_to(*reads):
                if constant.name not in created:
                    create_table(scratch, constant)
                    created.add(constant.name)
            items = sorted({item for (item,) in fetch(scratch, query.unnest()) if item is not None})
            test.set("query", None)
            test.set("expressions", [exp.convert(item) for item in items or [None]])
            return items

        for step in plan.steps.values():
            if tables.keys().isdisjoint(step.reads):
                continue
            for table in outside_tables(step.query):
                if declared := tables.get(table.name):
                    filters = (
                        _filter(declared, test, listed(test))
                        for test in _tests(
                            table, declared.columns.keys() & plan.catalog.layout.item_columns
                        )
                    )
                    keep = next(filter(None, filters), None)
                    scan = Scan(table.name, _columns(step.query, table, declared), keep)
                    scans[table.name] = scan.union(scans.get(table.name, scan))
    return list(scans.values())


def _columns(query: exp.Query, table: exp.Table, declared: TableLayout) -> frozenset[str]:
    select = table.parent_select or query
    stars = [column for column in select.selects if column.is_star]
    if any(getattr(star, "table", "") in ("", table.alias_or_name) for star in stars):
        return frozenset(declared.columns)
    named = {c.name for c in select.find_all(exp.Column) if c.table in ("", table.alias_or_name)}
    named |= {
        key.name for join in select.find_all(exp.Join) for key in join.args.get("using") or []
    }
    return frozenset(named.intersection(declared.columns) or [next(iter(declared.columns))])


def _tests(table: exp.Table, item_columns: Collection[str]) -> Iterator[exp.In]:
    """Tests of the form `item IN (...)` that every row of the table must pass."""
    select = table.parent_select
    where = select.args.get("where") if select else None
    if where is None:
        return
    for test in where.this.flatten() if isinstance(where.this, exp.And) else [where.this]:
        column = test.this
        if not (isinstance(column, exp.Column) and column.name in item_columns):
            continue
        if column.table in ("", table.alias_or_name):
            if isinstance(test, exp.In) and not test.args.get("negate"):
                yield test
            elif isinstance(test, exp.EQ):
                yield exp.In(this=column.copy(), expressions=[test.expression.copy()])


def _filter(declared: TableLayout, test: exp.In, items: list[Any] | None) -> RowFilter | None:
    wanted = int if declared.columns[test.this.name].kind == "integer" else str
    if items is None or not all(isinstance(item, wanted) for item in items):
        return None
    return RowFilter(test.this.name, frozenset(items))
