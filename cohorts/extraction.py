"""Takes a plan through a source to a folder of outputs."""

import tempfile
from pathlib import Path

from duckdb import DuckDBPyConnection

from cohortwise.cohorts.compile.breaches import BREACHES, described, plan_of_breaches, with_breaches
from cohortwise.cohorts.compile.catalog import Catalog
from cohortwise.cohorts.compile.plan import FAULTS, Plan
from cohortwise.cohorts.compile.population import CRITERIA, HINDSIGHT, INDEX_MINUTE
from cohortwise.cohorts.engines import run_plan
from cohortwise.cohorts.own_rows import check_own_rows
from cohortwise.cohorts.storage import Source
from cohortwise.cohorts.writing import write_outputs
from cohortwise.common.errors import CohortwiseError
from cohortwise.common.progress import warn
from cohortwise.common.resources import Resources


def extract_into(folder: Path, plan: Plan, source: Source, resources: Resources) -> None:
    plan = with_breaches(plan)
    with run_plan(plan, source, resources, folder) as results:
        # A file that replaces a bundled source's may give names that only the user's SQL reads.
        if (breaches := _breaches(results, plan)) and plan.catalog.is_own_database:
            raise CohortwiseError("\n".join(breaches))
        _refuse_faults(results, plan)
        notes = plan.notes + breaches + check_own_rows(results, plan, synthetic=source.synthetic)
        for note in notes:
            warn(note)
        write_outputs(results, plan, source.fingerprint(), notes, folder)


def count_stays(plan: Plan, source: Source, resources: Resources, scratch: Path) -> int:
    """The size of the cohort, with no feature worked out."""
    with run_plan(plan.only("attrition"), source, resources, scratch) as results:
        kept = results.table("attrition").filter("window_name IS NULL AND step IS NULL")
        return sum(stays for (stays,) in kept.select("stays").fetchall())


def breaches_in(catalog: Catalog, source: Source, resources: Resources) -> list[str]:
    """What a user's own database gives that the contract does not allow."""
    plan = plan_of_breaches(catalog)
    with (
        tempfile.TemporaryDirectory() as scratch,
        run_plan(plan, source, resources, Path(scratch), "Checking its relations") as results,
    ):
        return _breaches(results, plan)


def _breaches(results: DuckDBPyConnection, plan: Plan) -> list[str]:
    rows = results.table(BREACHES).fetchall() if BREACHES in plan.outputs else []
    return list(described(plan.catalog, rows))


def _refuse_faults(results: DuckDBPyConnection, plan: Plan) -> None:
    cohort = plan.catalog.cohort
    for (relation,) in sorted(results.table(FAULTS).fetchall()):
        if relation == "stays":
            raise cohort.mistake("some values of stay_id are not the id of any stay. Check it.")
        if relation == INDEX_MINUTE:
            raise cohort.mistake(
                f"{INDEX_MINUTE} is empty for some stays that meet every criterion. Give each a "
                "time zero, or add a criterion that it has one.",
                cohort.mention(INDEX_MINUTE),
            )
        if relation == HINDSIGHT:
            raise cohort.mistake(
                f"{INDEX_MINUTE} depends on what happened after it, as the time of a highest or a "
                "last value does. Nobody could start a model then. Use the first time that "
                "something was known.",
                cohort.mention(INDEX_MINUTE),
            )
        if relation == CRITERIA and cohort.bundled:
            raise CohortwiseError(
                "The source holds some stay, admission or patient twice. It was probably loaded "
                "twice: load it again, and run `cohortwise check` on it."
            )
        raise (cohort if relation == CRITERIA else plan.catalog.definitions[relation]).mistake(
            "this gives some stay more than one row, probably through a join. Use GROUP BY."
        )
