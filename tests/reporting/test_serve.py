import re
import socket
import subprocess
import sys
import time

import psutil
import pytest

import cohortwise
from support.browser import watched_page
from support.marked_study import SCRIPT, patients


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def server(study, browser):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [
        sys.executable,
        "-P",
        "-m",
        "cohortwise",
        "serve",
        study.model_folder,
        "--port",
        str(port),
    ]
    with subprocess.Popen(command) as process:
        try:
            deadline = time.monotonic() + 180
            while not is_listening(port):
                assert process.poll() is None and time.monotonic() < deadline
                time.sleep(0.2)
            yield psutil.Process(process.pid), port
        finally:
            process.terminate()
    assert not is_listening(port)


def test_the_app_gives_pythons_risk_and_stays_on_loopback(study, server, browser):
    process, port = server
    address, patient = f"http://127.0.0.1:{port}", patients(1, seed=9).round(3)
    with watched_page(browser, address) as page:
        page.set_default_timeout(120_000)
        page.goto(address)
        page.get_by_role("button", name="Calculate").click()
        page.get_by_text("Enter a value for").wait_for()
        assert page.locator("label", has_text=SCRIPT).count() == 1
        boxes = page.locator(
            '[data-testid="stNumberInput"] input, [data-testid="stSelectbox"] input'
        )
        for position, item in enumerate(study.model.inputs):
            value = patient[item.name].iloc[0]
            if item.kind == "numeric":
                boxes.nth(position).fill(str(value))
            else:
                boxes.nth(position).click()
                level = value if item.categories else ("No", "Yes")[value]
                page.get_by_role("option", name=level, exact=True).click()
        page.get_by_role("button", name="Calculate").click()
        text = page.get_by_text("To six places").inner_text()
        page.locator('[data-testid="stImage"] img').wait_for()
    risk = float(re.search(r"0\.\d{6}", text)[0])
    assert risk == pytest.approx(study.model.risk(patient)[0], abs=1e-6)
    sockets = [each for child in process.children() for each in child.net_connections()]
    assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}


def test_a_port_in_use_is_named(study):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(cohortwise.CohortwiseError, match=f"Port {port} is in use"):
            cohortwise.serve(study.model_folder, port=port)


def test_a_folder_that_is_no_model_is_refused_before_anything_starts(tmp_path):
    with pytest.raises(cohortwise.CohortwiseError, match="model"):
        cohortwise.serve(tmp_path)
