"""The extract and sql commands."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from cohortwise.cli import options

commands = typer.Typer()

Cohort = Annotated[
    str,
    typer.Argument(
        metavar="COHORT",
        help="sepsis, aki, ventilated, diagnosis, procedure, cabg, ckd-cad, all-stays or your own "
        ".sql file.",
    ),
]
Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--columns", metavar="PATTERN", help="Only these features, such as 'lactate_*'. Repeatable."
    ),
]


@commands.command()
def extract(
    cohort: Cohort,
    source: options.Source,
    out: options.Out,
    windows: options.Windows = None,
    settings: options.Settings = None,
    as_published: options.AsPublished = False,
    columns: Columns = None,
    hourly: Annotated[
        bool, typer.Option("--hourly", help="Also write a row for each stay and hour.")
    ] = False,
    also: Annotated[
        list[str] | None,
        typer.Option(metavar="TABLE", help="A further table, such as hourly_fluids. Repeatable."),
    ] = None,
    format: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Also write each table as csv, dta (Stata) or sav (SPSS)."
        ),
    ] = None,
    definitions: options.Definitions = None,
    cache: options.Cache = None,
    schemas: options.Schemas = None,
    jobs: options.Jobs = None,
    memory: options.Memory = None,
) -> None:
    """Build a cohort and write its feature tables."""
    done = options.call("extract", locals())
    if done.manifest["synthetic"]:
        print("Synthetic data: no real patient is counted here.")
    for step, remaining in done.attrition:
        print(f"{remaining:>9,}  {step}")
    for name, n in done.at_risk.items():
        print(
            f"{n['at_risk']:>9,}  At risk at the end of the {name} window. Of the others, "
            f"{n['died']:,} had died, {n['left_icu']:,} were not in the ICU, and "
            f"{n['not_yet_known']:,} were not yet known to qualify"
            + f"; {n['continuation']:,} continue a stay that is at risk"
            * bool(n["continuation"])
        )
        if n["excluded_later"]:
            print(f"{'':>9}  This includes {n['excluded_later']:,} who fail a criterion only later")
    for table in [*done.tables.values(), *map(done.table, done.manifest["tables"]), *done.exported]:
        print(f"Wrote {table}")


@commands.command()
def sql(
    cohort: Cohort,
    database: Annotated[str, typer.Option(metavar="NAME", help="Its name, such as mimic-iv.")],
    dialect: Annotated[str, typer.Option(metavar="NAME", help="duckdb or postgres.")],
    windows: options.Windows = None,
    settings: options.Settings = None,
    as_published: options.AsPublished = False,
    columns: Columns = None,
    definitions: options.Definitions = None,
    schemas: options.Schemas = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A file to write, in place of printing.")
    ] = None,
) -> None:
    """Print a script that gives a cohort's feature table by itself."""
    script = options.call("sql", locals())
    if out is None:
        sys.stdout.buffer.write(script.encode())  # UTF-8, whatever the terminal's own encoding
