"""One patient under two spellings, and several people under one id."""

import numpy as np
import pytest

from cohortwise import CohortwiseError
from cohortwise.studies.binding import bind, read_dataset
from cohortwise.tables import read_table
from support.studies import planted, small_study

RANDOM = np.random.default_rng(0)
AGE, SEX = RANDOM.integers(20, 90, 600), RANDOM.choice(["F", "M"], 600)
WHO, VISIT = np.tile(np.arange(200), 3), np.repeat(np.arange(3), 200)


def patients(patient=None, **columns):
    table = read_table(planted(600, 3).assign(**columns))
    study = small_study(data={"outcome": "died", "patient": patient})
    study, _ = bind(study, table, (), False)
    return read_dataset(table, "cohort", study).patient_ids.nunique()


def test_ids_that_differ_in_case_or_spaces_are_one_patient():
    ids = [
        ("AB{:04}", "ab{:04}", " Ab{:04} ")[k].format(n) for n, k in zip(WHO, VISIT, strict=True)
    ]
    assert patients(MRN=ids) == patients("MRN", MRN=ids) == 200


@pytest.mark.parametrize("sign", [{"age": AGE}, {"Sex": SEX}, {"hospital": VISIT}])
def test_hospitals_that_each_number_from_one_are_asked_about(sign):
    with pytest.raises(CohortwiseError, match=r"different people.*--patient none"):
        patients(id=WHO, **sign)
    assert patients("none", id=WHO, **sign) == 600
    assert patients("id", id=WHO, **sign) == 200


def test_namesakes_point_to_the_hospital_number():
    columns = {"Name": [f"Kim {n}" for n in WHO], "Hosp No": 7300000001 + 7 * np.arange(600)}
    with pytest.raises(CohortwiseError, match="such as --patient 'Hosp No'"):
        patients(age=AGE, sex=SEX[WHO], **columns)
    assert patients("Hosp No", age=AGE, **columns) == 600


def test_patients_who_grow_older_and_a_few_slips_are_not_asked_about():
    sex = np.where(np.arange(600) < 8, SEX[::-1], SEX[WHO])
    assert patients(id=WHO, age=AGE[WHO] % 5 + 10 * VISIT, sex=sex, hospital=WHO % 3) == 200
