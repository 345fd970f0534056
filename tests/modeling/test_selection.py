import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from cohortwise.modeling.algorithms.catalog import ALGORITHMS
from cohortwise.modeling.selection.boruta import BorutaSelector
from cohortwise.modeling.selection.consensus import ConsensusSelector, consensus
from cohortwise.modeling.selection.penalised import PenalisedSelector, StabilitySelector
from cohortwise.modeling.selection.reduction import ShapReducer
from cohortwise.modeling.selection.redundancy import CorrelationPruner, VifPruner
from support.studies import DRIVERS, planted

NAN = np.nan
LASSO = PenalisedSelector(penalties=12, folds=4, rule="1se")
BORUTA = BorutaSelector(iterations=24, trees=40)


@pytest.fixture(scope="module")
def table():
    frame = planted(500, 20)
    return frame.drop(columns="died"), frame["died"]


@pytest.mark.parametrize(
    "selector",
    [
        LASSO,
        PenalisedSelector((0.5, 0.9), penalties=12, folds=4, rule="1se"),
        BORUTA,
        StabilitySelector(LASSO, bootstraps=30),
        ConsensusSelector([LASSO, BORUTA], top=10, keep=3),
        ConsensusSelector([LASSO, BORUTA], "intersection"),
        ShapReducer(fewest=1),
        ShapReducer(ALGORITHMS["logistic"], fewest=1),
    ],
    ids=["lasso", "net", "boruta", "stability", "borda", "both", "shap-trees", "shap-linear"],
)
def test_each_selector_finds_the_planted_predictors_among_noise(selector, table):
    chosen = selector.fit(*table).get_feature_names_out().tolist()
    assert chosen[:3] == DRIVERS
    assert len(chosen) <= 5


def test_the_lasso_equals_scikit_learns_and_one_se_is_the_stronger_penalty(table):
    x, y = table
    lasso = PenalisedSelector(penalties=12, folds=4).fit(x, y)
    assert lasso.penalty_ == lasso.penalty_min_ < lasso.penalty_1se_
    assert not lasso.path_[0].any()
    penalty = ALGORITHMS["logistic"].adapter.settings(
        LogisticRegression(), {"C": 1 / (len(y) * lasso.penalty_)}, 0
    )
    reference = LogisticRegression(l1_ratio=1, solver="saga", tol=1e-8, max_iter=1000, **penalty)
    reference.fit((x - x.mean()) / x.std(ddof=0), y)
    np.testing.assert_allclose(lasso.importances_, np.abs(reference.coef_[0]), atol=2e-3)


def test_boruta_finds_an_effect_that_is_not_linear_and_ends_when_all_is_decided():
    x = np.random.default_rng(0).normal(size=(400, 4))
    boruta = BorutaSelector(iterations=400, trees=30).fit(x, np.abs(x[:, 0]) > 0.7)
    assert boruta.decisions_.tolist() == ["confirmed", "rejected", "rejected", "rejected"]
    assert len(boruta.history_) < 100


def test_boruta_gives_a_rare_sign_the_same_chance_as_a_number():
    random = np.random.default_rng(0)
    sign = random.random(800) < 0.15
    y = random.random(800) < np.where(sign, 0.25, 0.55)
    x = np.column_stack([sign, random.normal(size=(800, 40))])
    assert BorutaSelector(iterations=20, trees=60).fit(x, y).decisions_[0] == "confirmed"


def test_borda_worked_by_hand():
    ranks = np.array([[1, 2, 3, NAN, NAN], [NAN, 2, 3, 1, NAN]])
    kept, points = consensus(ranks, "borda", top=3, keep=3)
    assert points.tolist() == [3, 4, 2, 3, 0]
    assert kept.tolist() == [True, True, True, False, False]
    assert consensus(ranks, "intersection", 3, None)[0].tolist() == [0, 1, 1, 0, 0]


def test_of_two_correlated_columns_the_one_closer_to_the_outcome_stays(table):
    x, y = table
    x = x[["x0", "x1"]].assign(twin=x["x0"] + 0.5 * x["x9"], curved=np.exp(3 * x["x1"]))
    assert CorrelationPruner(0.8).fit(x, y).get_support().tolist() == [True, True, False, True]
    assert CorrelationPruner(0.8, "spearman").fit(x, y).get_support().sum() == 2


def test_vif_pruning_drops_a_sum_of_other_columns(table):
    x, y = table
    x = x[DRIVERS].assign(total=x[DRIVERS].sum(axis=1) + 0.1 * x["x9"])
    assert VifPruner(5).fit(x, y).get_feature_names_out().tolist() == DRIVERS
