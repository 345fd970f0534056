import pickle

import pytest

import cohortwise
from support.browser import chromium
from support.marked_study import STUDY, marked_patients
from support.once import made_once


@pytest.fixture(scope="session")
def tables():
    return {"home": marked_patients(703, seed=1), "away": marked_patients(303, seed=2)}


@pytest.fixture(scope="session")
def study(tables, tmp_path_factory):
    def run(folder):
        for name, frame in tables.items():
            frame.to_csv(folder / f"{name}.csv", index=False)
        files = folder / "home.csv", folder / "away.csv"
        finished = cohortwise.run(STUDY, *files, out=folder / "out", effort="quick", jobs=1)
        (folder / "run.pickle").write_bytes(pickle.dumps(finished))

    folder = made_once(tmp_path_factory, "private_place", run)
    return pickle.loads((folder / "run.pickle").read_bytes())


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running
