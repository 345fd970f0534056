import logging

import pandas as pd
import pytest

import cohortwise

ROWS = pd.DataFrame({"died": [0, 1] * 10, "risk": [0.2, 0.7] * 9 + [0.4, None]})


def test_a_program_can_catch_messages_and_notes(caplog):
    with pytest.warns(cohortwise.CohortwiseWarning, match="Left out of risk"):
        cohortwise.evaluate(ROWS, "died", "risk")
    assert "20 rows" in caplog.records[0].getMessage()


def test_a_program_can_silence_messages(caplog, capfd):
    with caplog.at_level(logging.WARNING, "cohortwise"):
        cohortwise.evaluate(ROWS, "died", "risk")
    assert capfd.readouterr().err == ""
