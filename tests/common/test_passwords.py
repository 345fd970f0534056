"""No message shows a password, wherever an address is given. None of these reaches a server."""

import traceback

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cohortwise
from cohortwise.common.errors import without_passwords
from cohortwise.common.progress import say
from cohortwise.modeling.prediction.saving.from_study import save_study_models
from support.cli import cohortwise as command
from support.planted import dataset, patients, results_of, study

RIGHT = ["postgresql://ann:hunter2@lab/icu", "postgresql://ann@lab/icu?password=hunter2"]
WRONG = [
    "postgress://ann:hunter2@lab:5432/icu",
    "mimic3=postgresql://ann:hunter2@lab/icu",
    "eicu:postgresql://ann:hunter/hunter 2@lab",
    "postgresql//ann:hunter2@lab/icu",
    "ann:hunter2@lab",
    "jdbc:postgresql://lab/icu?user=ann&password=hunter2",
    "host=lab password=hunter2 dbname=icu",
    "host=lab password = 'hunter hunter2'",
]
COLUMNS = {"count": "n", "region": "r", "time": "t", "test_from": 2019}
NOT_FOR_A_SERVER = {
    "validate's model": lambda text, model: cohortwise.validate(text, patients(50, 0)),
    "validate": lambda text, model: cohortwise.validate(model, text),
    "predict": lambda text, model: cohortwise.predict(model, text),
    "recalibrate": lambda text, model: cohortwise.recalibrate(model, text),
    "evaluate": lambda text, model: cohortwise.evaluate(text, "died", "risk"),
    "a column": lambda text, model: cohortwise.evaluate(patients(50, 0), text, "risk"),
    "counts": lambda text, model: cohortwise.counts(text, **COLUMNS),
    "serve": lambda text, model: cohortwise.serve(text),
    "init": lambda text, model: cohortwise.init(text),
    "run's study": lambda text, model: cohortwise.run(text, patients(50, 0), out="out"),
    "a cohort": lambda text, model: cohortwise.sql(text, "eicu", "duckdb"),
    "a database": lambda text, model: cohortwise.sql("cabg", text, "duckdb"),
}
FOR_A_SERVER = {
    "check": lambda text, model: cohortwise.check(text),
    "extract": lambda text, model: cohortwise.extract("cabg", text),
    "run": lambda text, model: cohortwise.run("cabg", text, out="out"),
    "synth": lambda text, model: cohortwise.synth("out", to=text),
}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study") / "private"
    save_study_models(results_of(study(), dataset("own", patients(300, 0))), folder)
    return folder / "model"


@pytest.mark.parametrize("name", NOT_FOR_A_SERVER | FOR_A_SERVER)
def test_no_function_shows_a_password(name, model, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    for address in WRONG + RIGHT * (name in NOT_FOR_A_SERVER):
        with pytest.raises(cohortwise.CohortwiseError) as caught:
            (NOT_FOR_A_SERVER | FOR_A_SERVER)[name](address, model)
        shown = [*traceback.format_exception(caught.value), repr(caught.value), *capfd.readouterr()]
        assert "hunter" not in "".join(shown), address


@pytest.mark.parametrize(
    "arguments",
    [["validate", RIGHT[0], "t.csv", "--out=out"], [RIGHT[0]], ["check", "folder", RIGHT[1]]],
    ids=["our error", "no such command", "an extra argument"],
)
def test_the_command_line_shows_no_password(arguments, tmp_path):
    done = command(*arguments, cwd=tmp_path)
    assert done.returncode
    assert "***" in done.stderr
    assert "hunter" not in done.stdout + done.stderr


def test_a_message_keeps_all_but_the_password(capfd):
    say(f"Reading {RIGHT[0]} now")
    assert capfd.readouterr().err == "Reading postgresql://ann:***@lab/icu now\n"


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text("§:/@?&=#%'\"\\ ", max_size=8))
def test_a_password_may_hold_any_sign(signs):
    password = f"§{signs}§"
    quoted = password.replace("\\", "\\\\").replace("'", "\\'")
    for address in (f"postgres://ann:{password}@lab:5432/icu", f"host=lab password='{quoted}'"):
        assert "§" not in without_passwords(f"{address} does not exist.")


@pytest.mark.parametrize(
    "text",
    [
        "Write it as postgresql://user@host:port/database. Inside an address, @ is written %40.",
        r"C:\Users\ann@lab\t.csv, row 3: 12:30 is not a number.",
        "Put the password in ~/.pgpass or PGPASSWORD.",
    ],
)
def test_other_text_is_left_alone(text):
    assert without_passwords(text) == text
