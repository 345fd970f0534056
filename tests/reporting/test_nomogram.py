from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from cohortwise.modeling.data.inputs import Input
from cohortwise.reporting.disclosure import shareable
from cohortwise.reporting.names import Names
from cohortwise.reporting.rendering.pictures import Figures
from cohortwise.reporting.sections.nomogram import nomogram, nomogram_blocks
from support.marked_study import OLDEST, patients


def axes_of(block):
    """What a reader sees: for each axis, where on the page each of its words is marked."""
    (axes,), found = Figures([block])["nomogram"].axes, defaultdict(dict)
    for text in filter(lambda each: each.get_gid(), axes.texts):
        name = text.get_gid().removesuffix(f": {text.get_text()}")
        found[name][text.get_text()] = axes.transData.transform(text.xy)[0]
    return found


def numbers(marks):
    return [float(text.replace("−", "-")) for text in marks], list(marks.values())


def along(x, xs, ys):
    """With a ruler."""
    return np.polyval(np.polyfit(xs, ys, 1), x)


def risk_read_off(drawn, patient, straighten):
    total = 0
    for label, value in patient.items():
        x = drawn[label][value] if isinstance(value, str) else along(value, *numbers(drawn[label]))
        total += along(x, *numbers(drawn["Points"])[::-1])
    percents, places = numbers(drawn["Risk"])
    x = along(total, *numbers(drawn["Total points"]))
    return along(x, places, straighten(np.divide(percents, 100)))


@pytest.fixture(scope="module")
def regression(study):
    development = study.results.development
    model = development.reference
    development = replace(development, model=model, equation=model.equation)
    shared = shareable(development)
    names = Names.of_study(shared)
    return model, names, axes_of(*nomogram_blocks(shared, names))


def test_points_read_off_the_figure_give_the_models_risk(regression):
    model, names, drawn = regression
    frame = patients(20, seed=9)
    for (_, row), risk in zip(frame.iterrows(), model.risk(frame), strict=True):
        patient = {
            names.with_unit(item.name): item.name_of(row[item.name])
            if item.levels
            else row[item.name]
            for item in model.inputs
        }
        assert expit(risk_read_off(drawn, patient, logit)) == pytest.approx(risk, abs=1e-6)


def test_no_axis_reaches_a_patients_extreme(regression):
    assert max(numbers(regression[2]["age"])[0]) <= 90 < OLDEST


def test_another_link_gives_its_own_risks():
    inputs = [
        Input("age", "Age", "numeric", low=40, high=90, typical=60),
        Input("ph", "pH", "numeric", low=7.0, high=7.5, typical=7.4),
        Input("stage", "Stage", "categorical", categories=("II", "I", "III")),
    ]
    predictors = ["age", "ph", "stage", "stage"]
    equation = pd.DataFrame({"predictor": predictors, "coefficient": [0.04, -2, -0.5, 0.7]})
    names = Names("Death", {each.name: each.label for each in inputs}, {})
    drawn = axes_of(nomogram(equation, inputs, names, lambda x: 1 - np.exp(-np.exp(x + 10))))
    patient = {"Age": 70, "pH": 7.2, "Stage": "III"}
    found = risk_read_off(drawn, patient, lambda risk: np.log(-np.log(1 - risk)))
    assert found == pytest.approx(2.8 - 14.4 + 0.7 + 10)


def test_only_a_regression_that_fits_a_page_has_one(study):
    names = Names.of_study(study.results.development)
    assert nomogram_blocks(study.results.development, names) == []
    inputs = [Input(f"x{number}", "", "binary") for number in range(40)]
    equation = pd.DataFrame({"predictor": [each.name for each in inputs], "coefficient": 1.0})
    assert nomogram(equation, inputs, names, expit) is None
