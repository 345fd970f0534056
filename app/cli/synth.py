"""The synth command."""

import typer

commands = typer.Typer()
