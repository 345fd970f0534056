"""The synth command."""

from typing import Annotated

import typer

from cohortwise.cli.options import Out

commands = typer.Typer()


@commands.command()
def synth(
    out: Out,
    patients: Annotated[
        int, typer.Option("--patients", metavar="N", help="Patients in each database.")
    ] = 4000,
    seed: Annotated[
        int, typer.Option("--seed", metavar="S", help="The same seed gives the same files.")
    ] = 0,
    to: Annotated[
        str | None,
        typer.Option(
            "--to", metavar="TARGET", help="Also load a DuckDB file or a postgresql:// address."
        ),
    ] = None,
) -> None:
    """Make a synthetic database in each layout, and example tables, with their known truth."""
    from cohortwise.commands.synth import synth

    made = synth(out, patients=patients, seed=seed, to=to)
    for database, stays in made.stays.items():
        print(f"{made.folder / database}: {stays:,} synthetic ICU stays")
    print(f"{made.tables}: synthetic example tables")
    if made.loaded:
        print(f"Loaded {len(made.loaded)} tables into the database given by --to.")
