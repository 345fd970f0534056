"""The check command."""

from typing import Annotated

import typer

from cohortwise.cli.options import Cache, Definitions, Jobs, Memory, Schemas, call

commands = typer.Typer()


@commands.command()
def check(
    source: Annotated[
        str,
        typer.Argument(
            metavar="SOURCE", help="A PhysioNet folder, a DuckDB file or a postgresql:// address."
        ),
    ],
    schemas: Schemas = None,
    cache: Cache = None,
    definitions: Definitions = None,
    jobs: Jobs = None,
    memory: Memory = None,
) -> None:
    """Say which database a source is, and what is missing or damaged."""
    result = call("check", locals())
    print(result)
    if not result.ok:
        raise typer.Exit(1)
