"""Spline regression, and the average of a study's models."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from cohortwise.common.errors import CohortwiseError
from cohortwise.modeling.algorithms.catalog import ALGORITHMS, algorithms_of
from cohortwise.modeling.data.dataset import Dataset
from cohortwise.modeling.data.set_names import TEST
from cohortwise.modeling.explanation.explain import Explainer
from cohortwise.modeling.prediction.pipeline import develop
from cohortwise.modeling.prediction.specification import ModelSpec, refit
from cohortwise.modeling.settings.study import Study


@pytest.mark.parametrize("regression", ["logistic", "spline_logistic"])
def test_it_is_the_mean_log_odds_of_its_members_in_every_set(regression):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"a": random.normal(50, 9, 400), "b": random.choice(list("xyz"), 400)})
    frame["died"] = random.binomial(1, expit((frame.a - 52) / 8 + (frame.b == "z")))
    names = ["logistic", regression, "xgboost", "knn", "average"]
    study = Study(comparison={"algorithms": names, "final": "average"})
    found = develop(study, Dataset("made up", frame, "died"), effort="quick")
    for risks in found.comparison.risks.values():
        mean = expit((logit(risks[regression]) + logit(risks["xgboost"])) / 2)
        np.testing.assert_allclose(risks["average"], mean, atol=1e-6)

    model, rows = found.model, found.test.frame
    shap = Explainer.against(model, found.training.frame).contributions(rows)
    risk = found.comparison.risks[TEST]["average"]
    np.testing.assert_allclose(expit(shap.base + shap.values.sum(axis=1)), risk, atol=1e-5)
    stored = model.adapter.load(model.adapter.save(model.classifiers[0]))
    np.testing.assert_allclose(model.adapter.risk(stored, model.matrices(rows)[0]), risk)
    again = found.procedure.choose(np.arange(300))
    assert again.algorithm.name == "average" and f"{regression}.C" in again.parameters


def test_the_risk_of_those_with_no_value_puts_no_bump_in_a_spline():
    random = np.random.default_rng(0)
    value, missing = random.normal(240, 40, 3000).round(), random.random(3000) < 0.25
    died = random.binomial(1, expit((value - 240) / 80 - 1 + 2 * missing))
    frame = pd.DataFrame({"value": np.where(missing, np.nan, value), "died": died})
    spec = ModelSpec(("value",), ALGORITHMS["spline_logistic"], {"C": 0.1})
    model = refit(spec, Dataset("made up", frame, "died"))
    scores = logit(model.risk(pd.DataFrame({"value": [200, 240, 280]})))
    np.testing.assert_allclose(np.diff(scores), 0.5, atol=0.3)


def test_it_needs_two_members():
    study = Study(comparison={"algorithms": ["logistic", "svm", "average"]})
    with pytest.raises(CohortwiseError, match="needs two or more"):
        algorithms_of(study, "quick")
