"""Zeros that mean missing, and values far outside the training range."""

import numpy as np
import pandas as pd
import pytest

from cohortwise import CohortwiseError
from cohortwise.modeling.checks.shift import drifts, spreads_of
from cohortwise.modeling.checks.zeros import has_detached_zeros
from cohortwise.modeling.prediction.preparation import prepare
from support.studies import dataset, planted, small_study


def with_albumin(zeros=0, seed=0):
    albumin = np.random.default_rng(seed).normal(35, 5, 400).round()
    albumin[:zeros] = 0
    return planted(400, 3, seed).assign(albumin=albumin)


@pytest.mark.parametrize("seed", range(10))
def test_only_zeros_that_the_other_values_do_not_reach_are_detached(seed):
    random = np.random.default_rng(seed)
    columns = {
        "cholesterol": random.normal(240, 50, 300).round(),
        "ph": random.normal(7.35, 0.12, 300).round(1),
        "pack_years": random.gamma(2, 12, 300).round(),
        "calcium_score": random.lognormal(4, 1.5, 300).round(),
        "red_cell_units": random.poisson(2, 300) + 1.0,
        "eosinophils": (random.geometric(0.3, 300) / 100),
        "dose": random.choice([20.0, 40, 60, 80, 100], 300),
        "points": random.choice([9.0, 10, 17], 300),
    }
    found = [n for n, values in columns.items() if has_detached_zeros(np.append(values, [0] * 60))]
    assert found == ["cholesterol", "ph"]


@pytest.mark.parametrize(
    ("settings", "is_missing"),
    [
        ({}, True),
        ({"data": {"allow": ["albumin"]}}, False),
        ({"cleaning": {"ranges": {"albumin": [0, 80]}}}, False),
    ],
)
def test_detached_zeros_are_missing_unless_they_are_kept(settings, is_missing):
    prepared = prepare(small_study(**settings), dataset(with_albumin(80)))
    codes = prepared.cleaning.candidates[-1].codes(pd.Series([0, 3.5, 35]))
    assert np.isnan(codes).tolist() == [is_missing, False, False]
    assert any("--allow albumin" in note for note in prepared.notes) == is_missing


def test_mostly_zeros_are_asked_about():
    with pytest.raises(CohortwiseError, match=r"0 in most rows.*--allow albumin"):
        prepare(small_study(), dataset(with_albumin(280)))


def test_the_real_cholesterols_of_zero_are_missing(shared):
    frame = pd.read_csv(shared / "data/tables/heart_disease.csv").drop(columns="num")
    study = small_study(split={"test_fraction": 0})
    cleaning = prepare(study, dataset(frame.rename(columns={"disease": "died"}))).cleaning
    assert cleaning.implausible.iloc[:, 0].to_dict() == {"trestbps": 1, "chol": 172}


def test_zeros_in_an_external_set_alone_stop_the_study():
    with pytest.raises(CohortwiseError, match=r"albumin holds 0.*--allow albumin"):
        prepare(small_study(), dataset(with_albumin()), [dataset(with_albumin(100, 1), "other")])


@pytest.mark.parametrize(
    ("rows", "factor", "warned", "refused"),
    [
        (90, 0.1, True, True),
        (90, 10, True, True),
        (1, 0, True, True),
        (20, 0.1, True, False),
        (2, 0.1, False, False),
        (400, 0.85, False, False),
    ],
)
def test_other_units_in_some_new_rows_are_seen(rows, factor, warned, refused):
    own, new = with_albumin(), with_albumin(seed=1)
    inputs = prepare(small_study(), dataset(own)).cleaning.candidates[-1:]
    new.loc[: rows - 1, "albumin"] *= factor
    (drift,) = drifts(inputs, spreads_of(inputs, own), len(own), new, {})
    assert (bool(drift.shift.warning), bool(drift.fault)) == (warned, refused)


def test_no_positive_nodes_is_a_value_though_every_training_patient_had_some():
    own, new = (
        planted(400, 3, seed).assign(nodes=np.random.default_rng(seed).geometric(0.25, 400) - seed)
        for seed in (0, 1)
    )
    assert prepare(small_study(), dataset(own), [dataset(new, "other")]).notes == ()


def test_two_units_in_the_development_table_stop_the_study():
    frame = with_albumin()
    frame.loc[:80, "albumin"] /= 10
    with pytest.raises(CohortwiseError, match=r"albumin seems to be in two units.*--allow albumin"):
        prepare(small_study(), dataset(frame))


def test_one_stray_zero_in_a_large_external_set_stops_nothing():
    other = pd.concat([with_albumin(1, 1), with_albumin(0, 2)], ignore_index=True)
    prepared = prepare(small_study(), dataset(with_albumin()), [dataset(other, "other")])
    assert "albumin" in [item.name for item in prepared.cleaning.candidates]
