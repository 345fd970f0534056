from itertools import permutations

import numpy as np
import pytest
from scipy.special import expit
from sklearn.ensemble import AdaBoostClassifier, GradientBoostingClassifier, RandomForestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

from cohortwise.modeling.algorithms.adapters import adapter_for
from cohortwise.modeling.algorithms.catalog import ALGORITHMS
from cohortwise.modeling.data.outcomes import YesOrNo
from cohortwise.modeling.explanation.crossings import find_crossing

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(400, 4))
Y = (RANDOM.random(400) < expit(2.5 * X[:, 0] - X[:, 1])).astype(int)
SMALL = {"n_estimators": 10, "random_state": 0}

ON_PROBABILITY = {
    "decision_tree",
    "random_forest",
    "svm",
    "knn",
    "neural_network",
    "forest",
    "bayes",
}
OWN = {
    "forest": RandomForestClassifier(max_depth=4, **SMALL),
    "boosting": GradientBoostingClassifier(**SMALL),
    "deep adaboost": AdaBoostClassifier(DecisionTreeClassifier(max_depth=2), **SMALL),
    "bayes": GaussianNB(),
}


def shap_values(estimator, rows, background):
    return adapter_for(estimator).shap(estimator, np.asarray(rows), background)


def fitted(name):
    if name in OWN:
        return OWN[name].fit(X, Y)
    settings = {key: values[0] for key, values in ALGORITHMS[name].quick_grid.items()}
    return ALGORITHMS[name].fit(settings, X, YesOrNo(Y), np.arange(400), seed=0)


@pytest.mark.parametrize("name", [*ALGORITHMS, *OWN])
def test_values_add_up_to_the_risk_and_find_the_planted_predictor(name):
    estimator, scale = fitted(name), "probability" if name in ON_PROBABILITY else "log-odds"
    found = shap_values(estimator, X[:30], X)
    total = found.base + found.values.sum(axis=1)
    assert found.scale == scale
    assert (expit(total) if scale == "log-odds" else total) == pytest.approx(
        estimator.predict_proba(X[:30])[:, 1], abs=1e-6
    )
    assert np.abs(found.values).mean(axis=0).argmax() == 0
    assert shap_values(estimator, X[7:8], X).values[0] == pytest.approx(found.values[7], abs=1e-9)


def test_a_stump_contributes_its_vote_less_the_mean_vote():
    x, y = np.array([[0.0, 5]] * 30 + [[1.0, 5]] * 10), [0] * 30 + [1] * 10
    found = shap_values(AdaBoostClassifier(n_estimators=1).fit(x, y), x[[0, -1]], x)
    assert found.base == pytest.approx(-1)  # three quarters vote -2, and a quarter +2
    assert found.values == pytest.approx(np.array([[-1, 0], [3, 0]]))


def test_sampled_values_are_near_the_average_over_every_order():
    model, background, patient = GaussianNB().fit(X, Y), X[:32], X[50]
    exact = np.zeros(4)
    for order in permutations(range(4)):
        rows = background.copy()
        for column in order:
            before = model.predict_proba(rows)[:, 1].mean()
            rows[:, column] = patient[column]
            exact[column] += (model.predict_proba(rows)[:, 1].mean() - before) / 24
    assert shap_values(model, [patient], background).values[0] == pytest.approx(exact, abs=0.03)


def crossing(contribution, values=None):
    random = np.random.default_rng(1)
    values = random.uniform(0, 10, 800) if values is None else values
    noisy = contribution(values) + random.normal(0, 0.2, values.size)
    return find_crossing("x", values, noisy, np.arange(values.size), bootstraps=100, seed=0)


@pytest.mark.parametrize(("sign", "shape"), [(1, "rises"), (-1, "falls")])
def test_a_planted_change_of_sign_is_found(sign, shape):
    found = crossing(lambda x: sign * np.tanh(x - 6.5))
    assert found.shape == shape
    assert found.value.estimate == pytest.approx(6.5, abs=0.15)


@pytest.mark.parametrize(
    ("contribution", "shape"), [(lambda x: (x - 5) ** 2 - 8, "several"), (lambda x: x + 1, "none")]
)
def test_no_value_is_given_without_a_single_crossing(contribution, shape):
    found = crossing(contribution)
    assert (found.shape, found.value.known) == (shape, False)


def test_a_straight_line_crosses_at_the_mean_and_has_no_interval():
    values = np.random.default_rng(0).normal(50, 10, 400)
    found = find_crossing("x", values, values - values.mean(), np.arange(400), 20, seed=0).value
    assert found.estimate == round(values.mean(), 1)
    assert np.isnan(found.interval).all()


def test_a_yes_or_no_column_has_no_crossing():
    assert crossing(lambda x: x - 0.5, np.arange(100.0) % 2) is None


def test_a_crossing_is_found_just_above_a_value_that_most_patients_share():
    hours = np.concatenate([np.zeros(260), [0.5, 1.5, 2, 3], np.linspace(20, 24, 36)])
    shap = np.where(hours > 1, 0.1 + hours / 30, -0.1)
    found = find_crossing("hours", hours, shap, np.arange(300), 10, 0)
    assert 0.5 <= found.value.estimate <= 1.5
