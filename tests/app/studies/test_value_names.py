"""Names for a column's values, the columns of Table 1, and what the terminal says of the rows."""

import logging

import numpy as np
import pytest
from pydantic import ValidationError

from cohortwise import CohortwiseError
from cohortwise.modeling.data.inputs import Input
from cohortwise.modeling.prediction.preparation import prepare
from cohortwise.modeling.prediction.saving.folder import load_model
from cohortwise.modeling.prediction.saving.from_study import save_study_models
from cohortwise.modeling.settings.study import Study
from cohortwise.modeling.statistics.estimates import point
from cohortwise.modeling.statistics.risk_map import RiskMap
from cohortwise.reporting.disclosure import shareable
from cohortwise.reporting.document import Table, walk
from cohortwise.reporting.names import Names, recalibration_in_words
from cohortwise.reporting.study import study_document
from cohortwise.studies.binding import bind, read_dataset
from cohortwise.tables import read_table
from support.planted import NO_REFITS, results_of
from support.studies import planted, small_study

ROWS = planted(240, 3).assign(
    sex=[0, 1, 1] * 80, nyha=[1, 2, 3, 4] * 60, smoker=np.random.default_rng(1).integers(0, 2, 240)
)
ROWS = ROWS.assign(status=ROWS.pop("died").map({0: "A", 1: "D"}))
VALUES = {
    "SEX": {0: "Female", 1: "Male"},
    "nyha": {"1": "I", "2": "II", "3.0": "III", "4": "IV"},
    "status": {"a": "Alive", "D": "Dead"},
}


def read(frame=ROWS, **sections):
    data = {"outcome": "status", "event": "D", "exclude": ["smoker"]} | sections.pop("data", {})
    table = read_table(frame)
    study, _ = bind(small_study(data=data, validation=NO_REFITS, **sections), table, [], False)
    return study, read_dataset(table, "own", study)


@pytest.fixture(scope="module")
def results():
    rows = {"History": ["smoker", "nyha"], "Who": "sex"}
    return results_of(*read(data={"values": VALUES}, description={"characteristics": rows}))


def test_table_1_has_the_chosen_rows_under_the_given_names(results):
    blocks = walk(study_document(shareable(results)).parts)
    tables = {each.name: each for each in blocks if isinstance(each, Table)}
    dead = (ROWS["status"] == "D").sum()
    assert tables["table_1"].header[2:4] == [f"Alive (n = {240 - dead})", f"Dead (n = {dead})"]
    labels = [row[0].strip() for row in tables["table_1"].rows]
    assert labels[:9] == ["History", "smoker", "nyha", "I", "II", "III", "IV", "Who", "sex: Male"]
    assert tables["table_1"].rows[8][1] == "160 (66.7%)"
    assert "sex: Male against Female" in [row[0] for row in tables["logistic_model"].rows]


def test_names_change_no_risk_and_are_saved(results, tmp_path):
    plain = results_of(*read()).development.model
    save_study_models(results, tmp_path)
    sent = load_model(tmp_path / "model_to_send").model
    np.testing.assert_allclose(sent.risk(ROWS), plain.risk(ROWS), atol=1e-6)
    assert (sent.outcome_label, plain.outcome_label) == ("status = Dead", "status = D")
    assert [item.name_of(1.0) for item in sent.inputs[-2:]] == ["Male", "I"]


@pytest.mark.parametrize(("column", "names"), [("smoker", ["No", "Yes"]), ("Sex", ["0", "1"])])
def test_nobody_guesses_which_sex_is_1(column, names):
    assert [Input(column, column, "binary").name_of(value) for value in (0, 1)] == names


def test_a_text_outcome_heads_table_1_by_itself():
    _, dataset = read(ROWS.replace({"A": "alive", "D": "dead"}), data={"event": None})
    names = Names.of_sets([dataset.summary()], dataset.columns, "status")
    assert (names.groups, names.outcome_in_sentence) == (("Alive", "Dead"), "status “dead”")


def test_a_recalibration_is_named_in_words():
    risk_map = RiskMap("intercept", point(0.5), point(1), 1e-6)
    assert (
        recalibration_in_words("eicu, intercept", risk_map)
        == "Intercept-only recalibration in eICU"
    )


def test_slips_are_refused():
    with pytest.raises(ValidationError, match="each value of sex needs a name of its own"):
        Study(data={"values": {"sex": {0: "Male", 1: "Male"}}})
    with pytest.raises(CohortwiseError, match=r"\[data\] values names sexx.*sex"):
        read(data={"values": {"sexx": {0: "Female"}}})
    with pytest.raises(CohortwiseError, match=r"characteristics names smokr.*smoker"):
        read(description={"characteristics": ["smokr"]})


def test_the_terminal_counts_the_outcome_in_the_rows_that_are_analysed(caplog):
    frame = ROWS.assign(stay_id=ROWS.index, at_risk=ROWS.index >= 40)
    with caplog.at_level(logging.INFO, "cohortwise"):
        said = prepare(*read(frame)).summary()
    dead = (ROWS["status"][40:] == "D").sum()
    assert f"own: 200 rows analysed\n  Outcome: status = D, in {dead} ({dead / 200:.1%})" in said
    assert "Excluded at the landmark (40)" in said
    assert "Outcome" not in caplog.text


def test_the_terminal_does_not_list_an_extracted_tables_columns():
    table = read_table(ROWS)
    assert "Not used (7)" in table.summary()
    table.dictionary = {name: {"column": name} for name in ROWS}
    assert "Not used" not in table.summary()
