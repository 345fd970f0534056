"""Runs a plan on a Postgres server, and brings its outputs into DuckDB to be written."""

from collections.abc import Callable, Mapping
from pathlib import Path

from duckdb import DuckDBPyConnection
from sqlglot import exp

from cohortwise.cohorts.compile.assembly import union_all
from cohortwise.cohorts.compile.breaches import STAYS, bad_keys, refuse_bad_keys
from cohortwise.cohorts.compile.definition import DIALECT
from cohortwise.cohorts.compile.plan import Plan
from cohortwise.cohorts.engines.statement import one_statement


def run_on_server(
    copy_csv: Callable[[str, Path], None],
    connection: DuckDBPyConnection,
    plan: Plan,
    raw: Mapping[str, exp.Select],
    scratch: Path,
) -> None:
    """Fill the output tables that a dry run left in `connection`.

    The outputs share their steps, so they come back stacked in one result: as text, each row
    marked with its output and padded to the widest.
    """
    file = scratch / "rows.csv"
    copy_csv(one_statement(plan, raw, bad_keys(), [STAYS]).sql("postgres", comments=False), file)
    refuse_bad_keys(plan.catalog, [[fault] for fault in file.read_text("utf-8").split()[1:]])

    outputs = {name: connection.table(name).columns for name in plan.outputs}
    width = max(map(len, outputs.values()))
    stacked = [
        exp.select(
            exp.convert(name),
            *(exp.cast(exp.column(column, quoted=True), "TEXT") for column in columns),
            *(exp.null() for _ in range(width - len(columns))),
        ).from_(name)
        for name, columns in outputs.items()
    ]
    statement = one_statement(plan, raw, union_all(stacked), plan.outputs)
    copy_csv(statement.sql("postgres", copy=False, comments=False), file)

    slots = ["output", *(f"column_{position}" for position in range(width))]
    rows = connection.read_csv(
        str(file),
        header=True,
        auto_detect=False,
        columns=dict.fromkeys(slots, "VARCHAR"),
        allow_quoted_nulls=False,
    )
    for name, columns in outputs.items():
        connection.execute(exp.delete(name).sql(DIALECT))  # counts of nothing are rows too
        own = rows.filter(exp.column("output").eq(name).sql(DIALECT))
        own.select(*slots[1 : len(columns) + 1]).insert_into(name)
    file.unlink()
