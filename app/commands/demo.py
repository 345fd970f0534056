"""The demo command: both ICU studies on synthetic databases, at quick effort."""

from pathlib import Path

from cohortwise.commands.run import Run, run
from cohortwise.commands.synth import synth
from cohortwise.common.output import WORK_FOLDER
from cohortwise.common.progress import say
from cohortwise.common.resources import resources

STUDIES = ("cabg", "ckd-cad")


def demo(
    out: str | Path = "cohortwise-demo", *, jobs: int | None = None, memory: str | None = None
) -> dict[str, Run]:
    """Write `out/synthetic`, and a folder for each study, developed on one database and
    validated on the other."""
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
