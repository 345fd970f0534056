"""A database is added from a folder, as docs/own-database.md does it."""

import duckdb
import pandas as pd
import psycopg
import pytest

import cohortwise
from cohortwise import CohortwiseError
from support.cases import write_files
from support.reference_pages import DOCS, blocks

FILES = {
    use.removeprefix("file="): text
    for _, use, text in blocks(DOCS / "own-database.md")
    if use != "run"
}
LOAD = """CREATE SCHEMA unit;
CREATE TABLE unit.visits (visit int, person text, age int, minutes int, died int);
CREATE TABLE unit.results (visit int, test text, minute int, value real);
INSERT INTO unit.visits VALUES (1, 'A', 70, 4000, 1), (2, 'B', 55, 900, 0);
INSERT INTO unit.results VALUES (1, 'KREA', 60, 176.8), (2, 'KREA', 30, 88.4);"""


@pytest.mark.parametrize("kind", ["files", "duckdb", "postgres"])
def test_its_rows_become_features_and_what_it_lacks_is_missing(request, tmp_path, kind):
    source = write_files(tmp_path, FILES) / "unit"
    if kind == "duckdb":
        with duckdb.connect(source := tmp_path / "loaded.duckdb") as connection:
            connection.execute(LOAD)
    elif kind == "postgres":
        source = request.getfixturevalue("postgres").new_database()
        with psycopg.connect(source) as connection:
            connection.execute(LOAD)
    done = cohortwise.extract("all-stays", f"unit={source}", definitions=tmp_path / "ours")
    table = done.frame()
    assert done.manifest["database"] == "unit"
    assert table.creatinine_max.tolist() == pytest.approx([2, 1], abs=0.001)
    expected = {"at_risk": [True, False], "hospital_death": [1, 0], "sapsii_age_score": [15, 7]}
    assert table[list(expected)].to_dict("list") == expected
    lacked = ["heart_failure", "cabg", "dialysis", "aspirin", "vasopressor", "gcs_min", "death_28d"]
    assert pd.isna(table[[*lacked, "urine_output", "fluid_intake"]]).all(axis=None)


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("unit_stays.sql", " AS intensive", " AS icu", "unit_stays.sql, line .*give intensive"),
        ("ventilation.sql", None, None, "has no ventilation.sql, which every source needs"),
        ("tables.toml", 'stay_column = "visit"', "", "tables.toml does not give stay_column"),
        ("tables.toml", '"NUMERIC"', '"number"', "type of results.value must be one of"),
        ("tables.toml", '"Our unit"', "Our unit", "tables.toml cannot be read"),
    ],
)
def test_a_source_that_breaks_the_contract_is_refused(tmp_path, name, old, new, message):
    files = dict(FILES)
    text = files.pop(name := f"ours/sources/unit/{name}")
    write_files(tmp_path, files | ({name: text.replace(old, new)} if old else {}))
    with pytest.raises(CohortwiseError, match=message):
        cohortwise.sql("all-stays", "unit", "duckdb", definitions=tmp_path / "ours")
