"""Whatever is counted, pooled or fitted goes by patients and not by their rows."""

import copy
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohortwise.modeling.algorithms.adapters.trees import Leaf
from cohortwise.modeling.algorithms.catalog import ALGORITHMS
from cohortwise.modeling.data.outcomes import Outcome
from cohortwise.modeling.prediction.preparation import prepare
from cohortwise.modeling.privacy.patients import (
    count,
    count_all,
    count_rows,
    is_small,
    least_rows,
    one_row_each,
    splits_small,
    without_extremes,
)
from support.repeated import like_rows
from support.studies import dataset, planted, small_study

PATIENTS = st.lists(st.integers(0, 9), min_size=1, max_size=40).map(np.array)


def test_six_rows_of_one_patient_are_a_small_count():
    patients = np.repeat(np.arange(20), 6)
    few, many = count_rows(patients == 3, patients), count_rows(patients != 3, patients)
    for kept in (few, copy.deepcopy(few), pickle.loads(pickle.dumps(few))):
        assert (kept, count(kept)) == (6, "<5")
    assert count(many) == "114"
    assert splits_small(many, 120)


@given(st.lists(PATIENTS, min_size=1, max_size=4))
def test_a_sum_of_counts_is_small_exactly_when_its_patients_are_few(groups):
    total, rows = sum(map(count_all, groups)), np.concatenate(groups)
    assert total == len(rows)
    assert is_small(total) == (len(set(rows)) < 5)


@given(PATIENTS, st.randoms())
def test_the_least_rows_hold_five_patients_and_one_row_is_drawn_of_each(patients, random):
    if (least := least_rows(patients)) <= len(patients):
        assert len(set(random.sample(list(patients), least))) >= 5
    assert sorted(patients[one_row_each(patients)]) == sorted(set(patients))


def test_a_range_leaves_out_every_row_of_the_extreme_patients():
    patients = np.repeat(np.arange(20), 6)
    assert without_extremes(patients * 1.0, patients) == (4, 15)


def test_a_category_or_a_number_of_a_few_patients_is_no_predictor():
    frame = like_rows(columns=2)
    first = frame["who"] == frame["who"][0]
    frame = frame.assign(
        diagnosis=np.where(first, "Kuru", np.where(frame["who"] % 2, "Sepsis", "Stroke")),
        hiv=1 * (frame["who"] < 1002),
        ecmo_hours=137.25 * first,
        measured_once=frame["x0"].where(first),
    )
    study = small_study(split={"test_fraction": 0})
    cleaning = prepare(study, dataset(frame, patient="who")).cleaning
    assert set(cleaning.candidates[-1].categories) == {"Sepsis", "Stroke"}
    assert cleaning.dropped == dict.fromkeys(
        ["hiv", "ecmo_hours", "measured_once"], "too few patients differ from the rest"
    )


def test_genotypes_are_three_levels():
    frame = planted(columns=3).assign(gene=["AA"] * 200 + ["Aa"] * 120 + ["aa"] * 80)
    gene = prepare(small_study(), dataset(frame)).cleaning.candidates[-1]
    assert gene.categories == ("AA", "Aa", "aa")
    assert gene.codes(pd.Series(["aa", "Aa", "AA"])).tolist() == [2, 1, 0]


def patients_in_leaves(node, x, patients):
    if isinstance(node, Leaf):
        return [len(set(patients))]
    left = x[:, node.column] <= node.boundary
    sides = (node.left, left), (node.right, ~left)
    return [n for side, rows in sides for n in patients_in_leaves(side, x[rows], patients[rows])]


@pytest.mark.parametrize(
    "name", ["decision_tree", "random_forest", "adaboost", "xgboost", "lightgbm", "catboost"]
)
def test_no_leaf_stands_for_a_few_patients(name):
    frame = like_rows(each=12, jitter=0.01)
    x, patients = frame.filter(like="x").to_numpy(), pd.factorize(frame["who"])[0]
    algorithm = replace(ALGORITHMS[name], least_leaf=least_rows(patients))
    settings = {} if name == "decision_tree" else {"n_estimators": 15}
    fitted = algorithm.fit(settings, x, Outcome.of(frame["died"]), patients, 0)
    algorithm.adapter.finish(fitted)
    sizes = [
        n
        for tree in ALGORITHMS[name].adapter.trees(fitted).trees
        for n in patients_in_leaves(tree, x, patients)
    ]
    assert len(sizes) > 10
    assert min(sizes) >= 5


@pytest.mark.parametrize("name", ["xgboost", "catboost"])
def test_a_booster_keeps_no_extreme_or_exact_value_as_a_split_point(name):
    frame = planted(columns=3)
    x = frame.filter(like="x").to_numpy(copy=True)
    x[:, 0] = np.where(frame.index < 20, x[:, 0], 0)
    x[frame["died"].argmax(), 0] = 137.25
    fitted = ALGORITHMS[name].fit(
        {"n_estimators": 30}, x, Outcome.of(frame["died"]), frame.index, 0
    )
    if name == "catboost":
        points = np.concatenate(list(fitted.booster_.get_borders().values()))
    else:
        points = fitted.booster_.trees_to_dataframe()["Split"].dropna().to_numpy()
    assert len(points) > 10
    assert np.abs(points).max() < 4
    assert not np.isclose(points[:, None], x[x != 0], rtol=0, atol=1e-7).any()
