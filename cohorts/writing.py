"""Writes a finished plan's outputs: feature tables, and the files that describe them."""

import csv
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from importlib.metadata import version
from operator import itemgetter
from pathlib import Path
from string import Template
from typing import Any

from duckdb import DuckDBPyConnection
from sqlglot import exp

from cohortwise.cohorts.compile.binding import Binder
from cohortwise.cohorts.compile.contract import contract
from cohortwise.cohorts.compile.definition import DIALECT
from cohortwise.cohorts.compile.dictionary import Entry
from cohortwise.cohorts.compile.plan import FEATURES, Plan
from cohortwise.cohorts.compile.population import INDEX_MINUTE
from cohortwise.cohorts.compile.wording import IN_STAY, LISTED
from cohortwise.common.feature_metadata import KEY, FeatureMetadata
from cohortwise.common.platforms import for_owner_only
from cohortwise.common.spreadsheets import defused

_DESCRIBING = ("attrition.csv", "dictionary.csv", "coverage.csv", "manifest.json")
_DICTIONARY = ("column", "role", "unit", "known", "description")


def possible_files(plan: Plan, formats: Iterable[str]) -> list[str]:
    """Patterns for all that an extraction can write, so that no earlier one's file is left."""
    names = ["features_*", *(table.name for table in plan.catalog.within("tables"))]
    endings = sorted({"parquet", *formats})
    return [*(f"{name}.{ending}" for name in names for ending in endings), *_DESCRIBING]


def write_outputs(
    connection: DuckDBPyConnection,
    plan: Plan,
    source: Mapping[str, Any],
    notes: Sequence[str],
    folder: Path,
) -> None:
    # DuckDB would mark columns that happen to be complete as required, so schemas would vary.
    connection.execute("SET disabled_optimizers = 'statistics_propagation'")
    attrition = _attrition(connection, plan, window=None)
    is_moved = bool(connection.table(FEATURES).filter(f"{INDEX_MINUTE} > 0").limit(1).fetchall())
    provenance = replace(
        plan.metadata,
        synthetic=source["synthetic"],
        time_zero=plan.metadata.time_zero if is_moved else None,
        attrition=attrition,
    )
    for window, dictionary in plan.dictionaries.items():
        rows = _stored_columns(connection, FEATURES, "window_name")
        rows = rows.where(exp.column("window_name").eq(window.name))
        metadata = replace(
            provenance,
            window=window.name,
            attrition=_attrition(connection, plan, window.name),
            dictionary=list(map(asdict, dictionary)),
        )
        file = folder / f"features_{window.name}.parquet"
        _write_parquet(connection, rows.order_by("stay_id"), file, metadata)
    for name in plan.tables:
        rows = _stored_columns(connection, name).order_by("ALL", dialect=DIALECT)
        metadata = replace(provenance, dictionary=list(map(asdict, _commented(plan, name))))
        _write_parquet(connection, rows, folder / f"{name}.parquet", metadata)

    _write_csv(
        folder / "attrition.csv",
        ["step", "remaining"],
        map(itemgetter("step", "remaining"), attrition),
    )
    # Windows are in order of length, and nothing is known earlier in a longer one.
    entries = plan.dictionaries[plan.windows[-1]]
    described = ([getattr(entry, name) for name in _DICTIONARY] for entry in entries)
    _write_csv(folder / "dictionary.csv", _DICTIONARY, described)
    order = "topic = 'unmatched', topic DESC, window_name, name, site, stays DESC, label"
    coverage = connection.table("coverage").order(order)
    _write_csv(folder / "coverage.csv", coverage.columns, coverage.fetchall())
    for_owner_only(folder / "coverage.csv")  # labels that staff typed for single patients
    (tied,) = coverage.filter("topic = 'order'").select("stays").fetchall()[0]
    manifest = provenance.as_dict() | {
        "windows": [window.name for window in plan.windows],
        "tables": plan.tables,
        "stays": attrition[-1]["remaining"],
        "stays_with_tied_order": tied,
        "at_risk": {window.name: _at_risk(connection, window.name) for window in plan.windows},
        "revisions": {entry.column: entry.revision for entry in entries if entry.revision > 1},
        "notes": list(notes),
        "versions": {name: version(name) for name in ("cohortwise", "duckdb", "sqlglot")},
        "sql_sha256": plan.catalog.fingerprint(),
        "source": source,
    }
    (folder / "manifest.json").write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")


def _commented(plan: Plan, name: str) -> Iterator[Entry]:
    """The columns of a further table that have a label. Nothing checks the timing of a user's."""
    table = plan.catalog.definitions[name]
    known = "in_window" if table.bundled else "after_window"
    for column, called, term in Binder(plan.catalog, plan.metadata.parameters).columns(table):
        if note := table.note(column):
            words = {key: value or "" for key, value in term.items()}
            label = Template(note).safe_substitute(words).removesuffix(" []")
            yield Entry(called, "id" if called == "stay_id" else "feature", "", known, label)


def _attrition(
    connection: DuckDBPyConnection, plan: Plan, window: str | None
) -> list[dict[str, Any]]:
    """The cohort's. In a window's, no step removes a stay that was at risk when it ended."""
    rows = connection.table("attrition").fetchall()
    lost = {step: counts for name, step, *counts in rows if name == window}
    remaining = sum(stays for stays, _ in lost.values())
    steps = [{"step": "All unit stays", "remaining": remaining, "patients_removed": 0}]
    names = [LISTED, *plan.criteria.values(), IN_STAY]
    for position, step in enumerate(names):
        stays, patients = lost.get(position, (0, 0))
        remaining -= stays
        if stays or 0 < position <= len(plan.criteria):
            steps.append({"step": step, "remaining": remaining, "patients_removed": patients})
    return steps


def _at_risk(connection: DuckDBPyConnection, window: str) -> dict[str, int]:
    """How many are at risk, how many of those the cohort loses later, and why the rest are not."""
    names = contract()["stay_windows"].columns["not_at_risk"].values
    reasons = {name: f"not_at_risk = '{name}'" for name in names}
    tests = {"at_risk": "at_risk", "excluded_later": "NOT in_cohort", **reasons}
    rows = connection.table(FEATURES).filter(exp.column("window_name").eq(window).sql(DIALECT))
    counts = rows.aggregate(", ".join(f"count(*) FILTER ({test})" for test in tests.values()))
    return dict(zip(tests, counts.fetchall()[0], strict=True))


def _stored_columns(connection: DuckDBPyConnection, output: str, *without: str) -> exp.Select:
    """Sums of whole numbers and decimal literals have types that data frames handle badly."""
    table = connection.table(output)
    plain = {"hugeint": "BIGINT", "decimal": "DOUBLE"}
    columns = [
        exp.cast(exp.column(name), plain[kind.id]).as_(name)
        if kind.id in plain
        else exp.column(name)
        for name, kind in zip(table.columns, table.types, strict=True)
        if name not in without
    ]
    return exp.select(*columns, copy=False).from_(exp.table_(output), copy=False)


def _write_parquet(
    connection: DuckDBPyConnection, rows: exp.Select, file: Path, metadata: FeatureMetadata
) -> None:
    connection.execute(
        f"COPY ({rows.sql(DIALECT, copy=False, identify=True)}) TO $file "
        f"(FORMAT parquet, KV_METADATA {{{KEY}: $metadata}})",
        {"file": str(file), "metadata": json.dumps(metadata.as_dict())},
    )
    for_owner_only(file)  # patients' rows


def _write_csv(file: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    with file.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream, lineterminator="\n").writerows(
            [defused(cell) if isinstance(cell, str) else cell for cell in row]
            for row in (header, *rows)
        )
