"""Imports flow one way, and the command line starts without the heavy libraries."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
MAY_IMPORT = {
    "common": set(),
    "sql": set(),
    "cohorts": {"common"},
    "synthetic": {"common"},
    "modeling": {"common"},
    "reporting": {"common", "modeling"},
}


def imported_parts(file):
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names = [f"{prefix}{alias.name}.".split(".") for alias in node.names]
            yield from (name[1] for name in names if name[0] == "cohortwise")


@pytest.mark.parametrize("part", MAY_IMPORT)
def test_imports_flow_one_way(part):
    for file in (ROOT / part).rglob("*.py"):
        assert set(imported_parts(file)) <= MAY_IMPORT[part] | {part}, file


@pytest.mark.parametrize("arguments", [["--help"], ["run", "--help"], ["extract"]])
def test_help_and_usage_errors_import_nothing_heavy(arguments):
    command = [sys.executable, "-P", "-X", "importtime", "-m", "cohortwise", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=False).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "typer" in imported
    assert imported.isdisjoint(["numpy", "pandas", "polars", "duckdb", "sqlglot", "sklearn"])


def test_the_sql_command_keeps_its_name_beside_the_folder_of_definitions():
    code = (
        "import cohortwise.sql, cohortwise.cohorts.compile.catalog; assert callable(cohortwise.sql)"
    )
    assert subprocess.run([sys.executable, "-P", "-c", code], check=False).returncode == 0
