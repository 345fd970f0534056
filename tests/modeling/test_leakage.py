import numpy as np
import pandas as pd
import pytest

from cohortwise import CohortwiseError
from cohortwise.modeling.checks.leakage import known_at_the_end
from cohortwise.modeling.data.inputs import Input
from cohortwise.modeling.prediction.preparation import prepare
from support.studies import dataset, planted, small_study


def followed(rows=1500):
    """Shaped as R's flchain: deaths at any time, while most others reach the end of follow-up."""
    random = np.random.default_rng(0)
    frame = planted(rows, 3)
    alive = np.where(random.random(rows) < 0.8, random.normal(4700, 300, rows), np.nan)
    alive = np.where(np.isnan(alive), random.uniform(0, 4500, rows), alive)
    return frame, np.where(frame["died"], random.uniform(0, 5000, rows), alive).round()


def names(frame, **data):
    return [
        each.name for each in prepare(small_study(data=data), dataset(frame)).cleaning.candidates
    ]


@pytest.mark.parametrize("name", ["futime", "Follow-up (months)", "time_to_death", "days", "x7"])
def test_follow_up_time_stops_the_study_until_it_is_excluded_or_allowed(name):
    frame, days = followed()
    frame[name] = days
    with pytest.raises(CohortwiseError, match=r"end of follow-up.*--exclude"):
        names(frame)
    assert name not in names(frame, exclude=[name])
    assert name in names(frame, allow=[name])


def test_the_real_days_to_recurrence_are_stopped(shared):
    frame = pd.read_csv(shared / "data/tables/gbsg.csv")
    with pytest.raises(CohortwiseError, match="--exclude days"):
        names(frame.rename(columns={"recurrence_or_death": "died"}))


def test_strong_predictors_and_other_times_are_kept():
    frame, days = followed()
    frame = frame.assign(
        age_months=60 - 10 * frame["died"] + 9 * frame["x0"].abs(),
        years=60 + 10 * frame["died"] + 9 * frame.pop("x1"),
        prothrombin_time=(14 - frame["died"] + frame.pop("x2")).abs(),
        barthel=days // 260 * 5,
    )
    assert names(frame) == ["x0", "age_months", "years", "prothrombin_time", "barthel"]


def test_discharge_from_a_stay_is_told_from_a_bodily_one():
    late = ["discharge_vasopressor", "creatinine_at_discharge", "DischargeLocation", "ICU LOS"]
    late += ["pre_discharge_lactate", "weight_prior_to_discharge", "length_of_hospital_stay"]
    early = ["nipple_discharge", "Vaginal discharge", "pre_icu_los", "days_since_last_discharge"]
    early += ["blood_loss", "losartan", "previous_discharge"]
    inputs = [Input(name, name, "numeric") for name in (*late, *early)]
    assert known_at_the_end(inputs, allow=()) == late
