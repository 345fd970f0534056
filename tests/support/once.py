"""Costly files that are made once in a run of the tests, however many workers it has."""

import os

from filelock import FileLock


def made_once(tmp_path_factory, name, make):
    """The folder that `make(folder)` fills."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / name
    done = folder.with_name(f"{name}.done")
    with FileLock(folder.with_name(f"{name}.lock")):
        if not done.exists():
            folder.mkdir(exist_ok=True)
            make(folder)
            done.touch()
    return folder
