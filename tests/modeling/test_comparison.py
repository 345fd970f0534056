import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV

from cohortwise.common.errors import CohortwiseError
from cohortwise.modeling.algorithms.catalog import ALGORITHMS, algorithms_of
from cohortwise.modeling.data.outcomes import YesOrNo
from cohortwise.modeling.data.splitting import folds
from cohortwise.modeling.data.training_rows import TrainingRows
from cohortwise.modeling.prediction.comparison.search import Search, check_grid
from cohortwise.modeling.prediction.comparison.tables import choose_threshold, pairwise, summary
from cohortwise.modeling.settings.study import ThresholdSettings
from support.studies import dataset, planted, small_study


@pytest.fixture(scope="module")
def rows():
    frame = planted(600, 5)
    return frame.drop(columns="died").to_numpy(), frame["died"].to_numpy()


@pytest.mark.parametrize("algorithm", ALGORITHMS.values(), ids=list(ALGORITHMS))
def test_every_algorithm_learns_and_gives_risks_near_the_event_rate(algorithm, rows):
    x, y = rows
    parameters = {name: values[0] for name, values in algorithm.quick_grid.items()}
    risk = algorithm.fit(parameters, x[:400], YesOrNo(y[:400]), np.arange(400), 0).predict_proba(
        x[400:]
    )
    assert roc_auc_score(y[400:], risk[:, 1]) > 0.72
    assert risk[:, 1].mean() == pytest.approx(y[:400].mean(), abs=0.07)


@pytest.mark.parametrize("name", [name for name, each in ALGORITHMS.items() if each.adapter.staged])
def test_one_fit_serves_every_count_as_separate_fits_would(name, rows):
    algorithm, (x, y) = ALGORITHMS[name], rows
    fixed = {"learning_rate": 0.1} if "learning_rate" in algorithm.grid else {}
    candidates = [fixed | {algorithm.adapter.staged: count} for count in (5, 12)]
    together = algorithm.scores(candidates, x[:400], YesOrNo(y[:400]), x[400:], 0)
    alone = algorithm.build(candidates[0], 400, 0).fit(x[:400], y[:400])
    expected = alone.decision_function(x[400:]) if algorithm.platt else alone.predict_proba(x[400:])
    np.testing.assert_allclose(together[0], expected.reshape(200, -1)[:, -1], atol=1e-6)
    assert not np.allclose(*together)


@pytest.mark.parametrize(("by", "scoring"), [("auc", "roc_auc"), ("brier", "neg_brier_score")])
def test_the_search_chooses_as_scikit_learns_does(by, scoring, rows):
    tree, (x, y) = ALGORITHMS["decision_tree"], rows
    training = TrainingRows(
        (x,), np.zeros(5, dtype=int), YesOrNo(y), np.arange(len(y)), np.isnan(x)
    )
    pairs = folds(y, None, 4, seed=3)
    reference = GridSearchCV(tree.build({}, 0, 3), tree.grid, scoring=scoring, cv=pairs).fit(x, y)
    assert Search(4, 1, by, "standard", 3).tune(tree, training).parameters == reference.best_params_


def test_pairs_are_corrected_for_their_number(rows):
    x, y = rows
    risks = {"a": x[:, 0], "b": x[:, 0] + x[:, 4], "c": x[:, 0]}
    first, same, _ = pairwise(dataset(pd.DataFrame({"died": y})), risks).itertuples()
    gap = roc_auc_score(y, risks["a"]) - roc_auc_score(y, risks["b"])
    assert first.difference == pytest.approx(gap)
    assert (first.p_bonferroni, first.p_bh) == pytest.approx((3 * first.p, 1.5 * first.p))
    assert same.p == 1


def test_equal_algorithms_keep_the_studys_order():
    aucs, errors = [0.8, 0.82, 0.79, 0.8, 0.8, 0.82], [0.2, 0.2, 0.1, 0.1, 0.2, 0.2]
    folds = pd.DataFrame({"algorithm": list("aabbcc"), "auc": aucs, "brier": errors})
    assert summary(folds, "auc").index.tolist() == ["a", "c", "b"]
    assert summary(folds, "brier").index.tolist() == ["b", "a", "c"]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [({}, 0.6), ({"rule": "prevalence"}, 0.4), ({"rule": "fixed", "value": 0.25}, 0.25)],
)
def test_thresholds(settings, expected):
    y, risk = np.array([0, 0, 0, 1, 1]), np.array([0.1, 0.2, 0.3, 0.6, 0.9])
    assert choose_threshold(ThresholdSettings(**settings), YesOrNo(y), risk) == expected


@pytest.mark.parametrize(
    ("comparison", "message"),
    [
        ({"algorithms": ["xgbost"]}, "Did you mean xgboost"),
        ({"final": "svm"}, "not among those that it compares"),
        ({"grids": {"xgboost": {"max_dept": 3}}}, "Did you mean max_depth"),
        ({"grids": {"decision_tree": {"min_samples_leaf": 1}}}, "5 or more"),
        ({"grids": {"logistic": {"c": [1, -1]}}}, "cannot be fitted with {'C': -1}"),
    ],
)
def test_a_bad_algorithm_or_grid_is_named(comparison, message):
    with pytest.raises(CohortwiseError, match=message):
        known = algorithms_of(small_study(comparison=comparison), "full")
        check_grid(known["logistic"], YesOrNo(np.arange(2)))
