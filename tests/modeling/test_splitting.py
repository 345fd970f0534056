import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohortwise.modeling.data.splitting import Split, at_most, folds, hold_out, resample_patients
from support.studies import dataset, planted


@given(st.integers(0, 1000), st.integers(2, 10))
def test_folds_hold_each_row_out_once_and_never_split_a_patient(seed, count):
    random = np.random.default_rng(seed)
    patients, y = random.integers(80, size=200), random.integers(2, size=200)
    pairs = folds(y, patients, count, seed)
    assert sorted(np.concatenate([held_out for _, held_out in pairs])) == list(range(200))
    for fitted, held_out in [*pairs, hold_out(y, patients, 0.3, seed)]:
        assert not set(patients[fitted]) & set(patients[held_out])


def test_the_cabg_papers_cohort_splits_as_it_does_in_the_paper():
    y = np.repeat([1, 0], [2055, 4864])
    training, test = hold_out(y, None, 0.3, seed=42)
    assert len(test) == pytest.approx(2076, abs=1)
    assert y[training].sum() == pytest.approx(1438, abs=1)


def test_rare_events_are_spread_over_every_fold():
    y = np.repeat([1, 0], [10, 490])
    assert [y[held_out].sum() for _, held_out in folds(y, None, 10, 0)] == [1] * 10


def test_a_split_keeps_its_patients_in_another_table_and_deals_out_new_ones():
    frame = planted(300).assign(patient=lambda f: (f.index // 2).astype(str))
    first, wider = dataset(frame[:200], patient="patient"), dataset(frame[::-1], patient="patient")
    split = Split.draw(first, 0.3, 5, seed=1)
    before = set(first.take(split.pairs(first)[0][1]).frame.index)
    after = set(wider.take(split.pairs(wider)[0][1]).frame.index)
    assert {row for row in after if row < 200} == before
    assert len(after - before) == pytest.approx(30, abs=2)


def test_rows_without_an_id_are_not_one_patient():
    frame = planted(4).assign(patient=pd.array(["a", None, "a", None], dtype="str"))
    assert dataset(frame, patient="patient").patients.tolist() == [0, 1, 0, 2]


def test_the_bootstrap_draws_whole_patients():
    patients = np.repeat(np.arange(50), 2)
    times = np.bincount(resample_patients(patients, np.random.default_rng(0)), minlength=100)
    assert times.sum() == 100
    assert (times[0::2] == times[1::2]).all()


def test_a_sample_of_a_large_table_keeps_its_event_rate():
    y = np.repeat([1, 0], [1000, 9000])
    assert np.bincount(y[at_most(y, 500, 0)]).tolist() == [450, 50]
