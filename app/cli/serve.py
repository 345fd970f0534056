"""The serve command."""

from pathlib import Path
from typing import Annotated

import typer

commands = typer.Typer()


@commands.command()
def serve(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A model/ folder.")],
    port: Annotated[int, typer.Option("--port", metavar="N", help="The port to use.")] = 8501,
) -> None:
    """Open a calculator for a saved model, which only this computer can reach."""
    from cohortwise.commands.serve import serve

    serve(model, port=port)
