import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from cohortwise.modeling.data.inputs import Input
from cohortwise.modeling.imputation.estimator import Imputer
from cohortwise.modeling.prediction.imputation_checks import check_imputation

NAN = np.nan


@pytest.fixture(scope="module")
def related():
    """A number, its noisy twin, its sign and its third, each missing in a fifth of the rows."""
    random = np.random.default_rng(0)
    x = random.normal(size=500)
    twin = x + random.normal(scale=0.2, size=500)
    truth = np.column_stack([x, twin, x > 0, np.array([1, 2, 0])[np.digitize(x, [-0.5, 0.5])]])
    return truth, np.where(random.random(truth.shape) < 0.2, NAN, truth)


@pytest.fixture(scope="module", params=["forest", "pmm"])
def chained(request, related):
    return Imputer(request.param, sets=3, rounds=3, trees=15, categorical=[3]).fit(related[1])


@pytest.mark.parametrize(("method", "number"), [("median", 2), ("mean", 4)])
def test_simple_methods_give_discrete_columns_their_mode(method, number):
    rows = [[1, 0, 2], [2, 1, 2], [9, 1, 0]]
    filled = Imputer(method, categorical=[2]).fit(rows).transform([[NAN, NAN, NAN]])
    assert filled.tolist() == [[number, 1, 2]]


def test_chained_methods_recover_what_other_columns_tell(chained, related):
    truth, gappy = related
    gaps, filled = np.isnan(gappy), chained.transform(gappy)
    assert (filled[~gaps] == truth[~gaps]).all()
    assert np.corrcoef(filled[gaps[:, 0], 0], truth[gaps[:, 0], 0])[0, 1] > 0.85
    for column, levels in ((2, {0, 1}), (3, {0, 1, 2})):
        assert set(filled[:, column]) == levels
        assert (filled == truth)[gaps[:, column], column].mean() > 0.65


def test_a_patient_gets_the_same_answer_alone_or_in_a_batch(chained, related):
    rows = related[1][:25]
    batch = np.array(chained.transform_all(rows))
    alone = np.concatenate([chained.transform_all(rows[[n]]) for n in range(25)], axis=1)
    np.testing.assert_array_equal(batch, alone)


def test_matching_draws_observed_values_that_differ_between_sets(related):
    gappy = related[1]
    sets = Imputer("pmm").fit(gappy).transform_all(gappy)
    assert len(sets) == 5
    assert np.isin(sets[0][:, 0], gappy[:, 0]).all()
    assert (sets[0] != sets[1])[np.isnan(gappy[:, 0]), 0].mean() > 0.5


def test_the_form_without_donors_holds_no_patients_value(related):
    gappy = related[1]
    imputation = Imputer("pmm", sets=1, categorical=[3]).fit(gappy).imputation_
    shared = imputation.without_donors()
    assert (imputation.holds_donors, shared.holds_donors) == (True, False)
    numbers = [model.donor_values for model in shared.chains[0] if model.column < 2]
    assert not np.isin(np.concatenate(numbers), gappy).any()
    assert set(shared.complete(gappy)[0][:, 3]) == {0, 1, 2}


def test_the_tiered_rule_gives_a_rarely_missing_column_its_median(related):
    gappy = related[0][:, :2].copy()
    gappy[:10, 0], gappy[10:110, 1] = NAN, NAN
    filled = Imputer("pmm", simple_below=0.05).fit_transform(gappy)
    assert set(filled[:10, 0]) == {np.median(gappy[10:, 0])}
    assert len(set(filled[10:110, 1])) > 50


def test_a_column_that_was_complete_in_training_is_still_modelled(related):
    imputer = Imputer("forest", trees=15).fit(related[0][:, :2])
    assert imputer.transform([[1.0, NAN]])[0, 1] == pytest.approx(1, abs=0.3)


def test_it_works_in_a_pipeline(related):
    truth, gappy = related
    pipeline = make_pipeline(Imputer("pmm", sets=1), LogisticRegression())
    assert pipeline.fit(gappy[:, :2], truth[:, 2]).score(gappy[:, :2], truth[:, 2]) > 0.9


def test_diagnostics_worked_by_hand():
    inputs = [Input("a", "a", "numeric"), Input("b", "b", "binary")]
    codes = np.array([[1, 0], [2, 1], [6, 1], [NAN, NAN]])
    check = check_imputation(inputs, codes, np.array([[1, 0], [2, 1], [6, 1], [11, 1.0]]))
    a, b = check.table.loc["a"], check.table.loc["b"]
    assert (a["missing_share"], a["distance"], a["median_bias"]) == pytest.approx((0.25, 0.25, 1))
    assert (a["mean_bias"], a["variance_ratio"]) == pytest.approx((2 / 3, 62 / 3 / 7))
    assert b["distance"] == pytest.approx(1 / 12)
    assert "p" not in check.table
    assert check.index == pytest.approx(100 * (1 - (1 / 4 + 1 / 12) / 2))
