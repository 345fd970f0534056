"""Files of Stata, SPSS and SAS. Stata's are written by pandas where it can, as a second opinion."""

import shutil
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from cohortwise import CohortwiseError
from cohortwise.tables import read_table

WRITERS = {"dta": pyreadstat.write_dta, "sav": pyreadstat.write_sav}


@pytest.fixture
def saved(tmp_path):
    def read(kind, columns, **options):
        WRITERS[kind](pd.DataFrame(columns), tmp_path / f"t.{kind}", **options)
        return read_table(tmp_path / f"t.{kind}")

    return read


def values(series):
    return [None if pd.isna(value) else value for value in series]


@pytest.mark.parametrize("kind", WRITERS)
def test_labels_name_columns_and_categories_and_decide_what_is_yes(saved, kind):
    table = saved(
        kind,
        {
            "sex": [1, 2, 2, 1, 2],
            "smoker": [1, 2, 2, 1, 2],
            "status": [0, 1, 1, 1, 0],
            "pain": [0, 3, 5, 10, 99],
            "nyha": [1, 2, 3, 4, 1],
            "id": ["0071", "0072", "", "Zoë", "0075"],
        },
        column_labels={"sex": "Sex at birth", "pain": "Score", "nyha": "Score"},
        variable_value_labels={
            "sex": {1: "Male", 2: "Female"},
            "smoker": {1: "Yes", 2: "No"},
            "status": {0: "Dead", 1: "Alive"},
            "pain": {0: "None", 10: "Worst", 99: "Unknown"},
            "nyha": {1: "I", 2: "II", 3: "III"},
        },
    )
    assert [table.label(name) for name in ("SEX", "pain")] == ["Sex at birth", None]
    frame = table.select(["sex", "smoker", "pain", "nyha", "id"], text=["id"])
    assert {name: values(column) for name, column in frame.items()} == {
        "sex": ["Male", "Female", "Female", "Male", "Female"],
        "smoker": [1, 0, 0, 1, 0],
        "pain": [0, 3, 5, 10, None],
        "nyha": ["I", "II", "III", "4", "I"],
        "id": ["0071", "0072", None, "Zoë", "0075"],
    }
    assert "in pain, values labelled as unknown were counted as missing" in table.readings()[0]
    assert values(table.outcome("status").values) == [1, 0, 0, 0, 1]
    for event in ("2", "female"):
        assert values(table.outcome("sex", event).values) == [0, 1, 1, 0, 1]
    # A model that was developed on the bare codes.
    assert values(table.numbers("nyha")) == [1, 2, 3, 4, 1]
    assert values(table.categories("sex", known=["1", "2"])) == ["1", "2", "2", "1", "2"]


def test_statas_extended_missing_values_are_missing_even_with_a_label(saved):
    table = saved(
        "dta",
        {"age": [70.5, "a", "z", None], "sex": [1, 2, "a", 1]},
        missing_user_values={"age": ["a", "z"], "sex": ["a"]},
        variable_value_labels={"sex": {1: "Male", 2: "Female", "a": "Refused"}},
    )
    assert values(table.frame["age"]) == [70.5, None, None, None]
    assert values(table.frame["sex"]) == ["Male", "Female", None, "Male"]


def test_spss_user_missing_values_and_ranges_are_missing(saved):
    table = saved(
        "sav",
        {"age": [70, 999, -2, -9], "sex": [1, 2, 9, 1], "ward": ["A", "X", "B", "A"]},
        missing_ranges={"age": [{"lo": -9, "hi": -1}, 999], "sex": [9], "ward": ["X"]},
        variable_value_labels={"sex": {1: "Male", 2: "Female", 9: "Refused"}},
    )
    assert {name: values(column) for name, column in table.frame.items()} == {
        "age": [70, None, None, None],
        "sex": ["Male", "Female", None, "Male"],
        "ward": ["A", None, "B", "A"],
    }


DAYS = (date(2019, 4, 1) - date(1960, 1, 1)).days
SECONDS = (date(2019, 4, 1) - date(1582, 10, 14)).days * 86_400


@pytest.mark.parametrize(
    ("kind", "display", "number"),
    [
        ("dta", "%td", DAYS),
        ("dta", "%tdDD/NN/CCYY", DAYS),
        ("dta", "%dM_d,_CY", DAYS),
        ("dta", "%tcCCYY-NN-DD_HH:MM", (DAYS + 0.5) * 86_400_000),
        ("dta", "%tm", 59 * 12 + 3),
        ("dta", "%tq", 59 * 4 + 1),
        ("sav", "EDATE10", SECONDS),
        ("sav", "MOYR8", SECONDS),
        ("sav", "DATETIME17", SECONDS + 3600),
    ],
)
def test_a_date_is_a_date_however_it_is_displayed(saved, kind, display, number):
    table = saved(kind, {"x": [number, np.nan], "y": [1, 2]}, variable_format={"x": display})
    assert table.kind("x") == "date"
    assert values(table.dates("x")) == [pd.Timestamp("2019-04-01"), None]


@pytest.mark.parametrize("version", [114, 118])
def test_statas_float_is_read_as_typed_and_cannot_hold_a_long_id(tmp_path, version):
    frame = pd.DataFrame({"creatinine": [1.2, 0.1], "id": [20_000_001, 20_000_003]}, dtype="f4")
    frame["week"] = pd.to_datetime(["2019-01-15", "1959-01-08"])
    frame["town"] = ["Malmö", "Orléans"]
    frame.to_stata(tmp_path / "t.dta", version=version, convert_dates={"week": "tw"})
    table = read_table(tmp_path / "t.dta")
    assert values(table.numbers("creatinine")) == [1.2, 0.1]
    assert values(table.dates("week")) == list(frame["week"])
    assert values(table.text("town")) == ["Malmö", "Orléans"]
    with pytest.raises(CohortwiseError, match="lost its last digits"):
        table.identifiers("id")


@pytest.mark.parametrize("kind", WRITERS)
@pytest.mark.parametrize("share", [0, 0.1, 0.5, 0.9])
def test_a_file_that_was_cut_short_is_refused(saved, tmp_path, kind, share):
    saved(kind, {"x": np.arange(500.0), "y": ["a"] * 500})
    whole = (file := tmp_path / f"t.{kind}").read_bytes()
    file.write_bytes(whole[: int(share * len(whole))])
    with pytest.raises(CohortwiseError, match=f"t.{kind} cannot be read"):
        read_table(file)


def test_sas_with_and_without_its_catalogue_of_formats(tmp_path):
    """The files were made up, and written with ReadStat."""
    here = Path(__file__).parent
    table = read_table(here / "ward.sas7bdat")
    assert table.label("age") == "Age in years"
    assert values(table.numbers("age")) == [70.5, None, 55]
    assert values(table.dates("admitted")) == [pd.Timestamp(2019, 4, day) for day in (1, 2, 3)]
    assert values(table.frame["sex"]) == ["Male", "Female", "Female"]
    alone = read_table(shutil.copy(here / "ward.sas7bdat", tmp_path))
    assert values(alone.frame["sex"]) == [1, 2, 2]
