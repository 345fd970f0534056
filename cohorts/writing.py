"""Writes a finished plan's outputs: feature tables, and the files that describe them."""

import csv
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, astuple, fields
from importlib.metadata import version
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection
from sqlglot import exp

from cohortwise.cohorts.definition import DIALECT
from cohortwise.cohorts.dictionary import Entry
from cohortwise.cohorts.plan import FEATURES, Plan
from cohortwise.common.formats import FEATURE_TABLE_VERSION

FILES = (
    "features_*.parquet",
    "hourly_fluids.parquet",
    "attrition.csv",
    "dictionary.csv",
    "coverage.csv",
    "manifest.json",
)


def write_outputs(
    connection: DuckDBPyConnection, plan: Plan, source: Mapping[str, Any], folder: Path
) -> None:
    # DuckDB would mark columns that happen to be complete as required, so schemas would vary.
    connection.execute("SET disabled_optimizers = 'statistics_propagation'")
    attrition = _attrition(connection, plan)
    provenance = {
        "format_version": FEATURE_TABLE_VERSION,
        "cohort": plan.catalog.cohort.name.replace("_", "-"),
        "database": plan.catalog.database,
        "as_published": plan.as_published,
        "synthetic": source["synthetic"],
        "parameters": plan.parameters,
        "attrition": [{"step": step, "remaining": remaining} for step, remaining in attrition],
    }
    for window, dictionary in plan.dictionaries.items():
        rows = _stored_columns(connection).where(exp.column("window_name").eq(window.name))
        metadata = provenance | {"window": window.name, "dictionary": list(map(asdict, dictionary))}
        file = folder / f"features_{window.name}.parquet"
        _write_parquet(connection, rows.order_by("stay_id"), file, metadata)
    hourly = exp.select("*").from_("hourly_fluids").order_by("stay_id", "hour")
    _write_parquet(connection, hourly, folder / "hourly_fluids.parquet", provenance)

    _write_csv(folder / "attrition.csv", ["step", "remaining"], attrition)
    # Windows are in order of length, and nothing is known earlier in a longer one.
    entries = plan.dictionaries[plan.windows[-1]]
    _write_csv(folder / "dictionary.csv", [f.name for f in fields(Entry)], map(astuple, entries))
    coverage = connection.table("coverage").order("topic DESC, window_name, name, site")
    _write_csv(folder / "coverage.csv", coverage.columns, coverage.fetchall())
    (tied,) = coverage.filter("topic = 'order'").select("stays").fetchall()[0]
    manifest = provenance | {
        "windows": [window.name for window in plan.windows],
        "stays": attrition[-1][1],
        "stays_with_tied_order": tied,
        "versions": {name: version(name) for name in ("cohortwise", "duckdb", "sqlglot")},
        "sql_sha256": plan.catalog.fingerprint(),
        "source": source,
    }
    (folder / "manifest.json").write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")


def _attrition(connection: DuckDBPyConnection, plan: Plan) -> list[tuple[str, int]]:
    everyone, listed, *left = (n for _, n in connection.table("attrition").order("step").fetchall())
    return [
        ("All unit stays", everyone),
        *([("Listed by the cohort's query", listed)] if listed != everyone else []),
        *zip(plan.criteria.values(), left, strict=True),
    ]


def _stored_columns(connection: DuckDBPyConnection) -> exp.Select:
    """Sums of whole numbers and decimal literals have types that data frames handle badly."""
    table = connection.table(FEATURES)
    plain = {"hugeint": "BIGINT", "decimal": "DOUBLE"}
    columns = [
        exp.cast(exp.column(name), plain[kind.id]).as_(name)
        if kind.id in plain
        else exp.column(name)
        for name, kind in zip(table.columns, table.types, strict=True)
        if name != "window_name"
    ]
    return exp.select(*columns, copy=False).from_(FEATURES, copy=False)


def _write_parquet(
    connection: DuckDBPyConnection, rows: exp.Select, file: Path, metadata: Mapping[str, Any]
) -> None:
    connection.execute(
        f"COPY ({rows.sql(DIALECT, copy=False, identify=True)}) TO $file "
        "(FORMAT parquet, KV_METADATA {cohortwise: $metadata})",
        {"file": str(file), "metadata": json.dumps(metadata)},
    )
    file.chmod(0o600)  # patients' rows


def _write_csv(file: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    with file.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream, lineterminator="\n").writerows([header, *rows])
