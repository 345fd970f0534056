"""Telling what an address names, and whether it is whole."""

import gzip

import duckdb
import pytest

from cohortwise import CohortwiseError, CohortwiseWarning
from cohortwise.cohorts.storage import is_source, open_source
from cohortwise.cohorts.storage.scans import Scan
from support.downloads import CHART_HEADER, LIMITS, chart_row, items, mimic, read, write

LAB = Scan("lab", frozenset({"labname"}))


def eicu(folder, stays, labs):
    write(folder / "patient.csv.gz", "patientunitstayid\n" + "1\n" * stays)
    write(folder / "LAB.CSV", "labname\n" + "sodium\n" * labs)
    return folder


def test_sources_are_told_from_tables(tmp_path):
    duckdb.connect(tmp_path / "any name").close()
    table = write(tmp_path / "table.csv", "a\n1\n")
    sources = [
        tmp_path,
        tmp_path / "any name",
        "postgresql://lab/db",
        f"eicu={tmp_path}",
        "x.duckdb",
    ]
    assert all(map(is_source, sources))
    assert not any(map(is_source, [table, str(table), "absent.csv", "b.xlsx#Sheet", {"a": [1]}]))


def test_wgets_folders_and_any_letter_case(tmp_path):
    root = mimic(
        tmp_path / "physionet.org/files/mimiciv/3.1", chart_row(), name="ChartEvents.CSV.GZ"
    )
    assert len(read(tmp_path)) == len(read(root / "icu")) == 1


def test_a_prefix_chooses_where_there_are_both(tmp_path):
    mimic(tmp_path / "a", chart_row()), eicu(tmp_path / "b", 1, 2)
    with pytest.raises(CohortwiseError, match=r"holds both.*eicu="):
        read(tmp_path)
    assert (len(read(f"MIMIC-IV={tmp_path}")), len(read(f"eicu={tmp_path}", LAB))) == (1, 2)


@pytest.mark.parametrize(
    ("releases", "message"),
    [
        ([], "There is no MIMIC-III, MIMIC-IV or eICU"),
        (["2.2", "3.1"], "more than once"),
        (["3.0"], "renumb"),
    ],
)
def test_a_folder_without_one_usable_release_is_refused(tmp_path, releases, message):
    for release in releases:
        mimic(tmp_path / release)
    with pytest.raises(CohortwiseError, match=message):
        read(tmp_path)


def test_an_unpacked_copy_beside_its_archive_must_agree_with_it(tmp_path):
    archive = mimic(tmp_path, chart_row()) / "icu/chartevents.csv.gz"
    write(archive.with_suffix(""), gzip.decompress(archive.read_bytes()))
    assert len(read(tmp_path)) == 1
    write(archive.with_suffix(""), CHART_HEADER)
    with pytest.raises(CohortwiseError, match="different copies"):
        read(tmp_path)


@pytest.mark.parametrize("labs", [0, 1000])
def test_a_full_patient_table_beside_a_short_lab_table_is_refused(tmp_path, labs):
    with pytest.raises(CohortwiseError, match=f"LAB.CSV has {labs:,} rows.*2.0 it has 39,132,531"):
        read(eicu(tmp_path, 200_859, labs), LAB)


@pytest.mark.parametrize(
    ("stays", "version"), [(2520, "demo 2.0.1"), (9, "subset or other release")]
)
def test_demos_and_subsets_run_with_a_warning(tmp_path, stays, version):
    with open_source(eicu(tmp_path, stays, 0), resources=LIMITS) as source:
        with pytest.warns(CohortwiseWarning, match="LAB.CSV has"):
            source.relations([LAB])
        assert source.version == version
        assert str(tmp_path) not in str(source.fingerprint())


def test_parquet_is_read_whatever_types_it_was_given(tmp_path):
    expected = read(mimic(tmp_path / "csv", chart_row(value=" a ", number="0.1")))
    file = tmp_path / "parquet" / "chartevents.parquet"
    write(file.with_name("icustays.csv"), "stay_id\n1\n")
    duckdb.sql(
        "SELECT 1::DOUBLE AS STAY_ID, '2150-01-31 14:05:00+00'::TIMESTAMPTZ AS charttime, "
        "'220045' AS itemid, ' a ' AS value, 0.1::REAL AS valuenum"
    ).write_parquet(str(file))
    assert read(file.parent) == expected
    assert read(file.parent, items(1)) == []
    file.write_bytes(b"PAR1" + b"\xff" * 20 + file.read_bytes()[24:])
    with pytest.raises(CohortwiseError, match="cohortwise check"):
        read(file.parent)
    file.write_bytes(file.read_bytes()[:-20])
    with pytest.raises(CohortwiseError, match=r"chartevents\.parquet cannot be read"):
        read(file.parent)
