import os
from pathlib import Path

import pytest
from hypothesis import settings

from support.postgres import find_binaries, running_server

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=25)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="Fail any test that would skip.")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome = "failed"
    return report


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    """Tests never touch the cache of the person who runs them."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COHORTWISE_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def shared():
    """The folder of open data and reference values."""
    folder = os.environ.get("COHORTWISE_TEST_DATA")
    if not folder or not Path(folder, "data").is_dir():
        pytest.skip("COHORTWISE_TEST_DATA does not name the folder of open data")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def postgres():
    binaries = find_binaries()
    if binaries is None:
        pytest.skip("no Postgres server is installed")
    with running_server(binaries) as server:
        yield server
