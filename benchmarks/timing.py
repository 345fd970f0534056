"""Times a whole command, with the most memory that it and its workers held at once."""

import compileall
import os
import sys
import sysconfig
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import psutil

import cohortwise

COHORTWISE = [sys.executable, "-P", "-m", "cohortwise"]


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_gb: float
    printed: str


def shared_folder() -> Path:
    if "COHORTWISE_TEST_DATA" not in os.environ:
        sys.exit("Set COHORTWISE_TEST_DATA to the folder of open data and baselines.")
    return Path(os.environ["COHORTWISE_TEST_DATA"]).resolve()


@cache
def _compile_as_pip_does() -> None:
    """uv leaves no bytecode, and where Python may not write any, every command compiles anew."""
    for folder in (sysconfig.get_path("purelib"), *cohortwise.__path__):
        compileall.compile_dir(folder, quiet=2)


def timed(*command: object) -> Timing:
    _compile_as_pip_does()
    with tempfile.TemporaryFile("w+") as printed, tempfile.TemporaryFile("w+") as log:
        started, peak = time.perf_counter(), 0
        process = psutil.Popen(list(map(str, command)), stdout=printed, stderr=log)
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
                process.wait(timeout=0.1)
        seconds = time.perf_counter() - started
        printed.seek(0)
        log.seek(0)
        if process.returncode:
            sys.exit(f"{' '.join(map(str, command))} failed:\n{log.read()}")
        return Timing(round(seconds, 2), round(peak / 1e9, 2), printed.read())
