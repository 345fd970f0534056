"""What is typed into the calculator of a small model of made-up patients after surgery."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from cohortwise.modeling.algorithms.catalog import PLAIN_LOGISTIC
from cohortwise.modeling.checks.shift import spreads_of
from cohortwise.modeling.data.dataset import Column, Dataset, Provenance
from cohortwise.modeling.prediction.specification import ModelSpec, refit
from cohortwise.modeling.settings.outputs import CalculatorSettings
from cohortwise.reporting.calculator.export import export
from cohortwise.reporting.calculator.fields import fields_of
from cohortwise.reporting.calculator.form import purpose, render_page
from support.browser import watched_page

ORIGIN = Provenance(
    cohort="cabg",
    window="24h",
    parameters={"min_age": 18},
    time_zero="The operation",
    population="adults after bypass surgery",
)
COLUMNS = {
    "age": Column("Age", "years", "in_window"),
    "gcs_min": Column("GCS, lowest", "points", "in_window"),
    "lactate_min": Column("Lactate, lowest", "mmol/L", "in_window"),
    "lactate_max": Column("Lactate, highest", "mmol/L", "in_window"),
    "glucose_max": Column("Glucose, highest", "mg/dL", "in_window"),
    "fluid_intake": Column("Fluid intake", "mL", "in_window"),
    "fluid_balance": Column("Fluid balance", "mL", "in_window"),
    "sapsii_gcs_score": Column("SAPS-II: GCS", "points", "in_window"),
    "heart_failure": Column("Heart failure", known="assumed_preexisting"),
    "sex": Column("sex", value_names=(("0", "Woman"), ("1", "Man"))),
    "pain": Column("pain", value_names=(("4", "None"),)),
    "status": Column("Status = Dead"),
}
USUAL = {"age": 70, "gcs_min": 14, "lactate_min": 1, "lactate_max": 2, "glucose_max": 150}
USUAL |= {"fluid_intake": 5200, "fluid_balance": 1500, "sapsii_gcs_score": 5}
USUAL |= {"temp": 37, "scan": 3, "trough": 9, "peak": 14}


@pytest.fixture(scope="module")
def training():
    random, n = np.random.default_rng(0), 600
    lactate, trough = random.lognormal(0.2, 0.3, n).round(1), random.normal(10, 2, n)
    frame = pd.DataFrame(
        {
            "age": random.normal(67, 9, n).round(),
            "gcs_min": random.integers(9, 16, n),
            "lactate_min": lactate,
            "lactate_max": (lactate * random.uniform(1, 2, n)).round(1),
            "glucose_max": random.lognormal(5, 0.3, n).round(),
            "fluid_intake": random.lognormal(8.3, 0.4, n),
            "fluid_balance": random.normal(1500, 2000, n),
            "sapsii_gcs_score": random.choice([0, 5, 7, 13, 26], n),
            "heart_failure": random.integers(0, 2, n),
            "sex": random.integers(0, 2, n),
            "pain": random.integers(1, 5, n),
            "scan": random.choice([3, 6, 7], n, p=[0.57, 0.03, 0.4]),
            "temp": random.normal(37, 0.6, n).round(1),
            "trough": trough,
            "peak": trough + random.exponential(2, n),
            "grade": random.choice(["10", "2", "1"], n, p=[0.5, 0.3, 0.2]),
            "status": random.integers(0, 2, n),
        }
    )
    return Dataset("own", frame, "status", columns=COLUMNS, provenance=ORIGIN)


@pytest.fixture(scope="module")
def model(training):
    return refit(ModelSpec(tuple(training.frame.columns[:-1]), PLAIN_LOGISTIC), training)


@pytest.fixture(scope="module")
def opened(model, training, browser, tmp_path_factory):
    fields = fields_of(model, spreads_of(model.inputs, training.frame))
    numbers = export(model, training.frame, [], 5) | {"recalibrations": []}
    words = {"title": "", "settings": CalculatorSettings(), "notices": [], "about": ""}
    file = tmp_path_factory.mktemp("checks") / "calculator.html"
    file.write_text(render_page(model, fields, numbers, **words), encoding="utf-8")
    with watched_page(browser, "file:") as page:
        page.goto(file.as_uri())
        page.get_by_role("button", name="Fill gaps").click()
        assert page.inner_text("#risk")
        yield page


@pytest.fixture
def page(opened):
    opened.evaluate(
        """usual => controls.filter(box => box.dataset.column in usual).forEach(box => {
            box.value = usual[box.dataset.column];
            box.dispatchEvent(new Event("input"));
        })""",
        USUAL,
    )
    return opened


def box(page, column):
    return page.locator(f"[data-column={column}]")


def hint(page, column):
    found = page.inner_text(f"#{box(page, column).get_attribute('aria-describedby')}")
    return found.replace("\xa0", " ")


def enter(page, column, text):
    box(page, column).fill(text)
    box(page, column).press("Enter")
    return page.get_attribute("#risk", "data-risk")


@pytest.mark.parametrize(
    ("column", "typed", "message"),
    [
        ("fluid_intake", "5,2", "5.2 mL is far from"),
        ("fluid_intake", "5.200", "Write 5200 mL as 5200"),
        ("fluid_intake", "5,200", "Write 5200 mL as 5200"),
        ("fluid_intake", "5.2 L", "in mL"),
        ("fluid_intake", "5.200,5", "no separator"),
        ("fluid_intake", "-5200", "0 mL or more"),
        ("fluid_balance", "−1,5", "−1.5 mL is very small"),
        ("fluid_balance", "2", "2 mL is very small"),
        ("fluid_balance", "-1.500", "as −1500"),
        ("gcs_min", "1", "whole number: 3 to 15"),
        ("gcs_min", "7.5", "whole number: 3 to 15"),
        ("age", "5", "18 to 120 years"),
        ("age", "", "Enter a value"),
        ("glucose_max", "8.3", "8.3 mg/dL is far from"),
        ("lactate_max", "90", "0.1 to 50 mmol/L"),
        ("lactate_max", "20", "far from"),
        ("peak", "28", "far from"),
        ("fluid_balance", "25.000", "as 25000"),
        ("fluid_intake", "5200 ML", "in mL"),
        ("lactate_min", "2.5", "cannot be above “Lactate, highest”"),
        ("sapsii_gcs_score", "6", "0, 5, 7, 13, 26"),
        ("scan", "5", "3, 6, 7"),
        ("scan", "8", "3 to 7"),
        ("temp", "98.6", "its unit"),
        ("trough", "14.5", "never above “peak”"),
    ],
)
def test_a_slip_gets_a_message_and_no_risk(page, column, typed, message):
    assert page.inner_text("#risk")
    assert enter(page, column, typed) is None
    assert message in hint(page, column)
    assert page.inner_text("#risk") == "" and page.locator("#waterfall").is_hidden()


@pytest.mark.parametrize(
    ("column", "typed", "meant"),
    [
        ("lactate_max", "1,2", 1.2),
        ("lactate_max", "1.200", 1.2),
        ("lactate_max", "15", 15),
        ("gcs_min", "3", 3),
        ("fluid_balance", "−1500", -1500),
        ("fluid_balance", "– 1\u202f500 mL", -1500),
        ("fluid_balance", "0", 0),
        ("fluid_intake", "4200ml", 4200),
        ("age", "６４．５", 64.5),
    ],
)
def test_a_true_value_is_scored_as_it_was_meant(page, model, column, typed, meant):
    before = float(page.get_attribute("#risk", "data-risk"))
    slope = model.equation.set_index("predictor")["coefficient"][column]
    odds = before / (1 - before) * np.exp(slope * (meant - USUAL[column]))
    assert float(enter(page, column, typed)) == pytest.approx(odds / (1 + odds))


def test_a_rare_value_can_be_confirmed_and_an_impossible_one_cannot(page):
    confirm = page.get_by_role("button", name="The value is correct")
    assert enter(page, "glucose_max", "15") is None
    confirm.click()
    assert page.inner_text("#risk") and "less reliable" in page.inner_text("#message")
    assert enter(page, "glucose_max", "14") is None
    assert enter(page, "glucose_max", "4") is None
    assert confirm.count() == 0


def test_an_order_that_only_the_data_show_can_be_overruled(page):
    assert enter(page, "trough", "14.2") is None
    page.get_by_role("button", name="The value is correct").click()
    assert page.inner_text("#risk")
    assert enter(page, "peak", "13") is None


def test_codes_are_chosen_by_name_and_in_order(page):
    choices = {
        column: box(page, column).locator("option").all_inner_texts()[1:]
        for column in ("sex", "pain", "grade")
    }
    assert choices == {
        "sex": ["Woman", "Man"],
        "pain": ["1", "2", "3", "None"],
        "grade": ["1", "2", "10"],
    }
    box(page, "heart_failure").select_option(label="Yes")
    assert "before admission" in hint(page, "heart_failure")


def test_a_sentence_above_the_form_says_what_for_whom_and_when(page, model):
    assert page.inner_text("header #purpose") == (
        "For adults after bypass surgery, this is the risk of status “Dead”, predicted 24 hours "
        "after the operation if they are then alive and still in the ICU."
    )
    settings = CalculatorSettings(patients="children with fever", moment="on admission")
    assert purpose(replace(model, provenance=Provenance()), settings) == (
        "For children with fever, this is the risk of status “Dead”, predicted on admission."
    )


def test_no_limit_follows_from_one_patients_extreme(model, training):
    def fields(highest):
        frame = training.frame.copy()
        frame.loc[frame["fluid_intake"].idxmax(), "fluid_intake"] = highest
        fitted = refit(ModelSpec(("fluid_intake",), PLAIN_LOGISTIC), replace(training, frame=frame))
        return fields_of(fitted, spreads_of(fitted.inputs, frame))

    assert fields(20_000) == fields(30_000)
