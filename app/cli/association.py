"""The associate command."""

from typing import Annotated

import typer

from cohortwise.cli import options

commands = typer.Typer()


@commands.command()
def associate(
    data: Annotated[str, typer.Argument(metavar="TABLE_OR_SOURCE")],
    out: options.Out,
    exposure: Annotated[
        str | None, typer.Option(metavar="COL", help="The marker or treatment.")
    ] = None,
    outcome: Annotated[
        str | None, typer.Option(metavar="COL", help="From a source, hospital_death by default.")
    ] = None,
    time: options.Time = None,
    adjust: Annotated[
        list[str] | None,
        typer.Option(metavar="COL", help="Adjust for it; * is a wildcard. Repeatable."),
    ] = None,
    subgroups: Annotated[
        list[str] | None,
        typer.Option("--subgroup", metavar="COL", help="Such as sex or age=65,80. Repeatable."),
    ] = None,
    validate: Annotated[
        list[str] | None,
        typer.Option(metavar="Y", help="Repeat the study in this source or table. Repeatable."),
    ] = None,
    study: Annotated[
        str | None, typer.Option(metavar="FILE", help="A study file. Options replace its settings.")
    ] = None,
    reference: Annotated[
        str | None, typer.Option(metavar="VALUE", help="The category to compare the others with.")
    ] = None,
    measured_only: Annotated[
        bool, typer.Option("--measured-only", help="Leave out those who lack the exposure.")
    ] = False,
    event: options.Event = None,
    horizon: Annotated[
        float | None, typer.Option(metavar="N", help="Cut follow-up here. Default: use it all.")
    ] = None,
    competing: options.Competing = None,
    patient: options.Patient = None,
    exclude: Annotated[
        list[str] | None, typer.Option(metavar="COL", help="Not an adjustment. Repeatable.")
    ] = None,
    allow: options.Allow = None,
    cohort: Annotated[
        str | None,
        typer.Option("--cohort", metavar="COHORT", help="The cohort. Default: all-stays."),
    ] = None,
    window: Annotated[
        str | None,
        typer.Option(metavar="H", help="Follow-up starts so many hours in. Default: 24."),
    ] = None,
    settings: options.Settings = None,
    cache: options.Cache = None,
    definitions: options.Definitions = None,
    schemas: options.Schemas = None,
    encoding: options.Encoding = "utf-8",
    jobs: options.Jobs = None,
    memory: options.Memory = None,
) -> None:
    """Estimate how one exposure is associated with one outcome."""
    print(options.call("associate", locals()))
