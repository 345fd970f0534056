"""Commands for saved models and predictions."""

import typer

commands = typer.Typer()
