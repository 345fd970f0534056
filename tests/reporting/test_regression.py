import numpy as np
import pytest
from scipy.special import expit

from cohortwise.modeling.data.inputs import Design, Input, levels_of
from cohortwise.modeling.prediction.pipeline import develop
from cohortwise.reporting.names import Names
from cohortwise.reporting.sections.regression import (
    equation_in_words,
    equation_tables,
    odds_ratio_blocks,
)
from support.studies import dataset, planted, small_study


def blocks_of(study, frame):
    development = develop(study, dataset(frame), effort="quick")
    names = Names.of_study(development)
    blocks = equation_tables(development, names)
    return development.model, [*blocks, *odds_ratio_blocks(development.odds_ratios, names)]


def cohort(missing):
    frame = planted(500, 4, missing=missing)
    return frame.assign(x0=2015 + 3 * frame["x0"], x1=frame["x1"] / 500, ward=list("aabca") * 100)


@pytest.mark.parametrize("imputation", ["median", "pmm"])
def test_the_printed_equation_gives_the_validated_models_risks(imputation):
    comparison = {"algorithms": ["logistic", "knn"], "final": "logistic"}
    study = small_study(imputation={"method": imputation}, comparison=comparison)
    study = study.changed(comparison={"grids": {"logistic": {"C": 0.01}}})
    model, (equation, odds_ratios) = blocks_of(study, cohort(missing=0.1))
    new = cohort(missing=0)
    values = {"Intercept": 1, **new} | {f"ward: {k} against a": new["ward"] == k for k in "bc"}
    printed = {row[0]: float(row[2].replace("−", "-").replace(",", "")) for row in equation.rows}
    risk = expit(sum(values[term] * coefficient for term, coefficient in printed.items()))
    np.testing.assert_allclose(risk, model.risk(new), atol=1e-4)
    assert [row[0] for row in odds_ratios.rows] == list(printed)[1:]


def test_the_equation_is_written_out_with_named_values():
    inputs = [
        Input("age", "Age", "numeric", "years", usual=(20, 90)),
        Input("female", "Sex", "binary", value_names=(("0", "Male"), ("1", "Female"))),
    ]
    equation = Design.unscaled(levels_of(inputs)).named_terms(inputs)
    equation["coefficient"] = [-3, 0.05, -0.25]
    names = Names("Death", {"age": "Age"}, {item.name: item for item in inputs})
    assert " ".join(equation_in_words(equation, names).split()).endswith(
        "LP = −3.0000 + 0.05000 × age (years) − 0.2500 (if sex: Female)."
    )


def test_trees_have_no_equation_and_withheld_odds_ratios_say_why():
    study = small_study(comparison={"algorithms": ["decision_tree"]})
    _, (paragraph,) = blocks_of(study, planted(200, 20))
    assert paragraph.lead == "No odds ratios are given."
    assert "10 patients with each outcome for each term" in paragraph.text
