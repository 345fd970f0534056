"""The demo, init and run commands."""

import typer

commands = typer.Typer()
