"""The demo command: both ICU studies on synthetic databases, at quick effort."""

from pathlib import Path

from cohortwise.commands.run import Run, run
from cohortwise.commands.synth import synth
from cohortwise.common.output import WORK_FOLDER
from cohortwise.common.platforms import require_openmp
from cohortwise.common.progress import say
from cohortwise.common.resources import resources

STUDIES = ("cabg", "ckd-cad")


def demo(
    out: str | Path = "cohortwise-demo", *, jobs: int | None = None, memory: str | None = None
) -> dict[str, Run]:
    """Run both ICU studies on synthetic databases.

    Args:
        out: The folder for `synthetic/` and for each study.
        jobs: The cores to use: all that are allowed, by default.
        memory: The memory to stay within, such as "8GB".
    """
    require_openmp()
    resources(jobs, memory)
    folder = Path(out).expanduser()
    databases = synth(folder / "synthetic")
    runs = {}
    for study in STUDIES:
        say(f"\nThe {study} study, on synthetic data")
        runs[study] = run(
            study,
            databases.mimic_iv,
            databases.eicu,
            out=folder / study,
            effort="quick",
            cache=databases.folder / WORK_FOLDER / "cache",
            jobs=jobs,
            memory=memory,
        )
    return runs
