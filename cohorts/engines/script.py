"""A plan as a script for people to read and run."""

from collections.abc import Sequence
from string import Template

from sqlglot import exp

from cohortwise.cohorts.compile.plan import FEATURES, Plan
from cohortwise.cohorts.engines.pushdown import table_scans
from cohortwise.cohorts.engines.statement import one_statement
from cohortwise.cohorts.storage.normalise import empty_relation, portable_relation
from cohortwise.cohorts.storage.server import PLANNER_SETTINGS

DIALECTS = ("duckdb", "postgres")


def write_script(plan: Plan, dialect: str, schemas: Sequence[str] | None) -> str:
    """With several windows, the result has a row for each stay and window."""
    layout, about = plan.catalog.layout, plan.metadata
    raw = {scan.table: portable_relation(layout, scan, schemas) for scan in table_scans(plan)}
    # Without a source to look in, this is the only sign that a release may lack some tables.
    overlap = layout.overlap
    unread = overlap.tables if overlap and about.parameters.get(overlap.parameter) else ()
    raw |= {table: empty_relation(layout.tables[table]) for table in unread}
    keys = ["window_name"] if len(plan.windows) > 1 else []
    columns = keys + [entry.column for entry in plan.dictionaries[plan.windows[0]]]
    final = exp.select(*(exp.column(name, FEATURES) for name in columns))
    final = final.from_(FEATURES).order_by(*keys, "stay_id")
    statement = one_statement(plan, raw, final, [FEATURES])
    for node in statement.walk():
        if node.comments:
            node.comments = [Template(c).safe_substitute(about.parameters) for c in node.comments]
    mode = "with hindsight" if about.holds_future else "with only what was known in the window"
    windows = ", ".join(window.name for window in plan.windows)
    return (
        # First, so that psql reads the rest as UTF-8 whatever its terminal uses.
        "SET client_encoding = 'UTF8';\n" * (dialect == "postgres")
        + f"-- cohortwise: the {about.cohort} cohort on {about.database}, {mode} ({windows}).\n"
        + f"-- It does not read {' or '.join(unread)}.\n" * bool(unread)
        + "-- It only reads, and gives one result.\n\n"
        + (_planner_settings() if dialect == "postgres" else "")
        + statement.sql(dialect, copy=False, pretty=True, max_text_width=100)
        + ";\n"
    )


def _planner_settings() -> str:
    why = "-- For this session only: the planner misjudges the windows, and picks slow joins.\n"
    lines = (f"SET {name} = '{value}';\n" for name, value in PLANNER_SETTINGS.items())
    return f"{why}{''.join(lines)}\n"
