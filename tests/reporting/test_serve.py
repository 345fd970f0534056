import json
import socket
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

import cohortwise
from cohortwise.modeling.algorithms.catalog import ALGORITHMS
from cohortwise.modeling.data.inputs import encode
from cohortwise.modeling.explanation.explain import Explainer
from cohortwise.modeling.prediction.saving.folder import load_model
from cohortwise.modeling.prediction.specification import refit
from cohortwise.reporting.calculator.server import MOST_BYTES, calculator_app
from support.browser import watched_page
from support.marked_study import SCRIPT, patients

PATIENT = patients(1, seed=9).round(2).assign(lactate=1.2, **{SCRIPT: -1.5})
FIRST_FORMAT = Path(__file__).parents[1] / "app/commands/model_format_1"


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture(scope="module")
def server(study):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-P", "-m", "cohortwise", "serve", study.model_folder]
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen([*command, "--port", str(port)], **output) as process:
        try:
            deadline = time.monotonic() + 180
            while not is_listening(port):
                assert process.poll() is None and time.monotonic() < deadline
                time.sleep(0.1)
            sockets = psutil.Process(process.pid).net_connections()
            assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()
        printed = process.stdout.read()
    assert not is_listening(port)
    assert f"at http://127.0.0.1:{port}." in printed.splitlines()[-1]


@pytest.fixture
def page(study, server, browser):
    with watched_page(browser, server) as opened:
        opened.goto(server)
        for item in study.model.inputs:
            value = PATIENT[item.name].iloc[0]
            if item.levels:
                box(opened, item.name).select_option(label=item.name_of(value))
            else:
                box(opened, item.name).fill(str(value))
        yield opened


def box(page, column):
    return page.locator(f"[data-column={json.dumps(column)}]")


def type_into(page, column, text):
    box(page, column).clear()
    box(page, column).press_sequentially(text)


def risk_on(page):
    return float(page.locator("#risk[data-risk]").get_attribute("data-risk"))


def test_typed_values_are_scored_as_typed(study, page):
    type_into(page, "lactate", "1,2")
    type_into(page, SCRIPT, "−1,5")
    assert risk_on(page) == pytest.approx(study.model.risk(PATIENT)[0], abs=1e-9)
    assert f"{SCRIPT}: −1.5" in page.inner_text("#waterfall")
    assert page.inner_text("#purpose").startswith("For patients like those")


def test_there_is_one_risk_and_it_is_of_what_the_form_holds(study, page):
    first, held = risk_on(page), []
    page.route("**/risk", lambda route: held.append(route))
    with page.expect_request("**/risk"):
        box(page, "age").fill("30")
    assert page.inner_text("#risk") == ""
    box(page, "age").fill("88")
    with page.expect_request("**/risk"):
        held[0].continue_()
    assert page.inner_text("#risk") == ""
    held[1].continue_()
    older = PATIENT.assign(age=88)
    assert first != risk_on(page) == pytest.approx(study.model.risk(older)[0], abs=1e-9)

    page.unroute("**/risk")
    page.select_option("#recalibration", label="away, logistic recalibration")
    expected = study.external["away"].recalibrations["logistic"].map(study.model.risk(older))[0]
    assert risk_on(page) == pytest.approx(expected, abs=1e-9)
    assert f"{study.model.risk(older)[0]:.1%}" not in page.inner_text("body")


def test_an_empty_input_is_imputed_only_on_request(study, page):
    box(page, "lactate").clear()
    assert "No risk yet" in page.inner_text("#message")
    page.get_by_label("Impute the empty inputs").check()
    expected = study.model.risk(PATIENT.assign(lactate=None))[0]
    assert risk_on(page) == pytest.approx(expected, abs=1e-9)
    assert "Imputed values stand in for 1 input" in page.inner_text("#message")
    page.get_by_role("button", name="Clear").click()
    assert "No risk yet" in page.inner_text("#message")


def test_a_server_that_has_stopped_leaves_no_risk(page):
    risk_on(page)
    page.route("**/risk", lambda route: route.abort())
    box(page, "age").fill("31")
    page.get_by_text("the server gave no answer").wait_for()
    assert page.inner_text("#risk") == ""


def test_an_algorithm_that_no_page_can_hold_is_served(study):
    development, saved = study.results.development, load_model(study.model_folder)
    spec = replace(development.spec, algorithm=ALGORITHMS["knn"], parameters={})
    model = refit(spec, development.training, preprocessing=development.model)
    backgrounds = Explainer.against(model, development.training.frame).backgrounds
    client = calculator_app(replace(saved, model=model, backgrounds=backgrounds)).test_client()
    reply = client.post("/risk", json=encode(model.inputs, PATIENT)[0].tolist())
    assert reply.json["risk"] == pytest.approx(model.risk(PATIENT)[0])


def test_a_model_of_the_first_format_is_served():
    saved = load_model(FIRST_FORMAT)
    client, patient = calculator_app(saved).test_client(), saved.made_up_patients()[:1]
    assert "this is the risk of" in client.get("/").text
    reply = client.post("/risk", json=encode(saved.model.inputs, patient)[0].tolist())
    assert reply.json["risk"] == pytest.approx(saved.model.risk(patient)[0])


def test_only_the_forms_own_requests_are_answered(study):
    client = calculator_app(load_model(study.model_folder)).test_client()
    codes = encode(study.model.inputs, PATIENT)[0].tolist()

    def status(**request):
        return client.post("/risk", **request).status_code

    assert status(json=codes, headers={"Origin": "http://localhost"}) == 200
    assert status(json=codes, headers={"Origin": "http://localhost:1"}) == 403
    assert status(json=codes, headers={"Host": "other.invalid"}) == 400
    assert client.get("/", headers={"Host": "other.invalid"}).status_code == 400
    assert status(data=json.dumps(codes)) == 415
    assert status(json=[0] * MOST_BYTES) == 413
    for wrong in ("3", [], True, float("nan"), 10**400, -1):
        assert status(json=[wrong] * len(codes)) == 400
    assert status(json=codes[1:]) == status(json=[None] * len(codes)) == status(json={}) == 400


def test_a_port_in_use_is_named(study):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(cohortwise.CohortwiseError, match=f"Port {port} is in use"):
            cohortwise.serve(study.model_folder, port=port)


def test_a_folder_that_is_no_model_is_refused_before_anything_starts(tmp_path):
    with pytest.raises(cohortwise.CohortwiseError, match="model"):
        cohortwise.serve(tmp_path)
