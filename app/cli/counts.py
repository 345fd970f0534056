"""The counts command."""

import typer

commands = typer.Typer()
