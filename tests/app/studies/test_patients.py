"""Whose each row is: found by name or by value, or else asked for."""

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

from cohortwise import CohortwiseError
from cohortwise.modeling.prediction.pipeline import develop
from cohortwise.modeling.prediction.preparation import prepare
from cohortwise.studies.binding import bind, read_dataset
from cohortwise.studies.patients import find_patient
from cohortwise.tables import read_table
from support.repeated import like_rows, long_numbers_of, names_of
from support.statistics import auc
from support.studies import planted, small_study


def found(frame, given=None, outcome="died"):
    table = read_table(frame)
    return find_patient(table, given, table.outcome(outcome).values, ignore=[outcome, "site"])


def bound(frame, **data):
    table = read_table(frame)
    study, _ = bind(small_study(data={"outcome": "died", **data}), table, (), False)
    return study, read_dataset(table, "cohort", study)


@pytest.mark.parametrize("name", ["person_id", "Patient No", "住院号", "pid", "NHS number", "Name"])
def test_an_id_is_found_by_its_name_before_a_row_number(name):
    frame = like_rows().rename(columns={"who": name})
    assert found(frame) == name
    assert found(frame.assign(id=frame.index) if name != "Name" else frame) == name


def test_noise_in_repeated_rows_predicts_nothing():
    frame = like_rows(people=400).rename(columns={"who": "Patient No"})
    study, dataset = bound(frame)
    study = study.changed(comparison={"algorithms": ["knn"]})
    development = develop(study, dataset, effort="quick")
    assert not set(development.training.patient_ids) & set(development.test.patient_ids)
    internal = development.internal
    assert auc(internal.dataset.y, internal.risk).estimate == pytest.approx(0.5, abs=0.12)


@pytest.mark.parametrize("as_id", [lambda ids: ids, names_of, long_numbers_of])
@pytest.mark.parametrize("jitter", [0.1, 3])
def test_an_id_under_any_name_is_asked_about(as_id, jitter):
    frame = like_rows(jitter=jitter).sample(frac=1, random_state=0)
    frame["who"] = as_id(frame["who"])
    with pytest.raises(CohortwiseError, match=r"give --patient who.*--patient none"):
        found(frame)
    assert found(frame, "who") == "who"
    assert found(frame, "none") is found(frame, "") is None


def test_an_id_is_asked_about_when_only_the_predictors_repeat():
    frame = like_rows(each=3, jitter=0)
    frame["died"] = np.random.default_rng(0).integers(2, size=len(frame))
    with pytest.raises(CohortwiseError, match="give --patient who"):
        found(frame)


def test_a_row_number_or_an_excluded_id_hides_no_repeats():
    with pytest.raises(CohortwiseError, match=r"although their id differs.*--patient who"):
        found(like_rows().assign(id=range(900)))
    with pytest.raises(CohortwiseError, match="give --patient who"):
        bound(like_rows(), exclude=["who"])


@pytest.mark.parametrize(
    ("each", "jitter", "columns"), [(6, 0, 8), (6, 0.1, 8), (6, 0.3, 8), (2, 0, 3), (2, 0.05, 20)]
)
def test_copied_rows_without_an_id_are_asked_about(each, jitter, columns):
    frame = like_rows(each=each, jitter=jitter, columns=columns).drop(columns="who")
    with pytest.raises(CohortwiseError, match=r"copies of one another.*--patient none"):
        found(frame.sample(frac=1, random_state=0))


def test_an_id_in_merged_cells_is_asked_for(tmp_path):
    frame = like_rows(people=40).rename(columns={"who": "patient_id"})
    with xlsxwriter.Workbook(file := tmp_path / "merged.xlsx") as book:
        sheet = book.add_worksheet()
        for at, name in enumerate(frame.columns.drop("patient_id"), 1):
            sheet.write_column(0, at, [name, *frame[name]])
        sheet.write(0, 0, "patient_id")
        for first in range(0, len(frame), 6):
            sheet.merge_range(first + 1, 0, first + 6, 0, f"P{first}")
    for given in (None, "patient_id"):
        with pytest.raises(CohortwiseError, match=r"row 3.*200 of the 240 rows.*merged.*--patient"):
            found(file, given)


def test_an_external_table_has_its_own_patients():
    study, first = bound(planted(columns=8))
    again = like_rows()
    with pytest.raises(CohortwiseError, match="give --patient who"):
        read_dataset(read_table(again), "abroad", study, first)
    named = read_table(again.rename(columns={"who": "person_id"}))
    assert read_dataset(named, "abroad", study, first).patient_ids.nunique() == 150


@pytest.mark.parametrize("seed", range(12))
def test_different_patients_are_not_taken_for_one(seed):
    """Few and coarse columns, some derived from others, that predict well, in a sorted table."""
    random = np.random.default_rng(seed)
    frame = planted(int(random.choice([100, 600, 2500])), 3 + seed % 4, seed, 0.1, 1 + seed % 3)
    frame = frame.round(seed % 3).assign(
        age=(60 + 12 * frame["x0"]).round(),
        bmi=(frame["x1"].round(1) + 9) / (frame["x2"].round(1) + 9) ** 2,
        ward=random.integers(40, size=len(frame)),
    )
    frame = frame.assign(born=2020 - frame["age"], beds=frame["ward"] * 7 % 23)
    assert found(frame.sort_values(["died", "age"][seed % 2])) is None


@pytest.mark.parametrize(
    ("file", "outcome"),
    [
        ("heart_disease.csv", "disease"),
        ("rotterdam.csv", "recurrence_or_death"),
        ("physionet2012.csv.gz", "In-hospital_death"),
    ],
)
def test_real_tables_without_their_ids_are_not_stopped(shared, file, outcome):
    frame = pd.read_csv(shared / "data/tables" / file, nrows=3000)
    frame = frame.drop(columns=["patient_id", "recordid"], errors="ignore")
    assert found(frame, outcome=outcome) is None


@pytest.mark.parametrize("patient", ["who", "none"])
def test_no_identifier_is_a_predictor_whatever_its_name(patient):
    frame = like_rows(columns=2)
    random = np.random.default_rng(0)
    frame = frame.assign(
        Name=names_of(frame["who"]),
        nom=names_of(frame["who"]),
        nhs=long_numbers_of(frame["who"]).mask(frame.index < 12),
        platelets=random.integers(100, 500, 900) * 1000,
        viral_load=(10 ** random.uniform(3, 9, 900)).round(),
        **{"NHS number": long_numbers_of(frame["who"])},
    )
    exclude = ["who"] * (patient == "none")
    cleaning = prepare(*bound(frame, patient=patient, exclude=exclude)).cleaning
    assert [item.name for item in cleaning.candidates] == ["x0", "x1", "platelets", "viral_load"]
    assert set(cleaning.dropped.values()) == {"an identifier"}
