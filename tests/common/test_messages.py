import logging
import sys

import pandas as pd
import pytest

import cohortwise

ROWS = pd.DataFrame({"died": [0, 1] * 10, "risk": [0.2, 0.7] * 9 + [0.4, None]})


def test_a_program_can_catch_messages_and_notes(caplog):
    caplog.set_level(logging.INFO)
    with pytest.warns(cohortwise.CohortwiseWarning, match="Left out of risk") as notes:
        cohortwise.evaluate(ROWS, "died", "risk")
    assert notes[0].filename == __file__
    assert "20 rows" in caplog.records[0].getMessage()


def test_a_program_can_silence_messages(caplog, capfd):
    with caplog.at_level(logging.WARNING, "cohortwise"):
        cohortwise.evaluate(ROWS, "died", "risk")
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(("level", "lines"), [(None, 1), ("INFO", 1), ("WARNING", 0), ("ERROR", 0)])
def test_progress_follows_the_programs_own_logging(level, lines, caplog, capfd, monkeypatch):
    caplog.set_level(logging.NOTSET, "cohortwise")
    caplog.set_level(level or "WARNING")
    monkeypatch.setattr(logging.root, "handlers", [logging.StreamHandler(sys.stderr)] * bool(level))
    cohortwise.evaluate(ROWS, "died", "risk")
    assert capfd.readouterr().err.count("20 rows") == lines
