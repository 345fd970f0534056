"""The check and find commands."""

from typing import Annotated

import typer

from cohortwise.cli.options import Cache, Definitions, Jobs, Memory, Schemas, Source, call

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


@commands.command()
def find(
    text: Annotated[
        list[str], typer.Argument(metavar="TEXT", help="Words, ICD codes or an item's id.")
    ],
    source: Source,
    as_json: Annotated[bool, typer.Option("--json", help="Print every match, as JSON.")] = False,
    definitions: Definitions = None,
    cache: Cache = None,
    schemas: Schemas = None,
    jobs: Jobs = None,
    memory: Memory = None,
) -> None:
    """Search a source for tests, chart items, drugs, diagnoses and procedures."""
    found = call("find", {name: value for name, value in locals().items() if name != "as_json"})
    print(found.as_json() if as_json else found)
