"""The extract and sql commands."""

import typer

commands = typer.Typer()
