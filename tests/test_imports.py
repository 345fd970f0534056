"""The command line starts without the heavy libraries."""

import subprocess
import sys

import pytest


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
