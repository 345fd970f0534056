"""Columns that stop `run` or `counts`, and the remedies that their messages name."""

import numpy as np
import pytest

from cohortwise import CohortwiseError, counts, run
from cohortwise.modeling.counts.codes import refuse_codes
from cohortwise.modeling.counts.panel import Settings
from cohortwise.modeling.prediction.preparation import prepare
from cohortwise.tables import read_table
from cohortwise.tables.panels import first_test_day, read_panel
from support.counts import COLUMNS, planted_counts
from support.studies import dataset, planted, small_study

RANDOM = np.random.default_rng(0)


@pytest.mark.parametrize("state", ["filled", "empty"])
def test_a_column_recorded_for_one_outcome_stops_the_study(state):
    frame = planted(500, 3)
    marked = (frame["died"] == 1) & (np.arange(500) % 3 > 0)
    frame["cause"] = np.where(np.arange(500) % 2, "sepsis", "cardiac")
    frame["cause"] = frame["cause"].where(marked == (state == "filled"))
    with pytest.raises(CohortwiseError, match=rf"cause is {state} for .*--exclude.*--allow cause"):
        prepare(small_study(), dataset(frame))
    allowed = prepare(small_study(data={"allow": ["cause"]}), dataset(frame))
    assert allowed.cleaning.candidates[-1].name == "cause"


def test_a_test_that_the_sick_have_more_often_is_no_leak():
    frame = planted(2000, 3)
    frame["x2"] = frame["x2"].where(RANDOM.random(2000) < 0.1 + 0.6 * frame["died"])
    assert len(prepare(small_study(), dataset(frame)).cleaning.candidates) == 3


def test_allow_lets_a_score_reach_nine(tmp_path):
    frame = planted(300, 3).assign(Points=np.resize([0, 0, 0, 1, 1, 2, 3, 9], 300))
    frame["odd"] = np.where(np.arange(300) % 9, frame["x0"], 999)

    def refusal(allow):
        with pytest.raises(CohortwiseError) as caught:
            run("default", frame, out=tmp_path / "out", outcome="died", allow=allow)
        return str(caught.value)

    assert refusal(()).endswith("add --allow Points --allow odd.")
    assert refusal("points").endswith("add --allow odd.")
    assert "--allow names pionts" in refusal("pionts")


@pytest.mark.parametrize(("column", "code"), [("damp", -999), ("damp", 0), ("cases", 9999)])
def test_counts_stops_at_a_code_for_missing(column, code):
    frame = planted_counts()
    frame["damp"] = RANDOM.normal(70, 8, len(frame)).round(1)
    frame.loc[::25, column] = code
    with pytest.raises(CohortwiseError, match=f"{column} is {code} in 8 .*--allow {column}"):
        counts(frame, **COLUMNS, test_from=2019)
    usual = {"group": None, "population": None, "features": (), "exclude": ()}
    panel, day = read_panel(read_table(frame), **COLUMNS, **usual, test_from=first_test_day(2019))
    refuse_codes(panel, Settings(day, allow=(column,)), "table", "cases")


@pytest.mark.parametrize("column", ["cases", "ticks"])
def test_a_suppressed_count_is_refused_and_is_not_to_be_emptied(column):
    frame = planted_counts().assign(ticks=lambda rows: rows.index % 30 + 5).astype({column: str})
    frame.loc[5, column] = "<5"
    with pytest.raises(CohortwiseError, match=f'{column}: "<5".*suppressed count') as caught:
        counts(frame, **COLUMNS, test_from=2019)
    assert "leave it empty" not in str(caught.value)
