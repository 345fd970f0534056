"""The command line. Its modules import nothing heavy until a command runs."""

import gc
import io
import logging
import signal
import sys
import warnings
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from cohortwise.cli import association, counts, extraction, models, sources, studies, synth
from cohortwise.common.errors import CohortwiseError, CohortwiseWarning, without_passwords

_UsageError: Any = typer.BadParameter.__base__  # which typer does not export


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except _UsageError as error:  # it quotes the argument that it could not place
            error.message = without_passwords(error.message)
            raise


app = typer.Typer(
    cls=_Commands,
    help="From MIMIC and eICU to an externally validated prediction model and its report.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # they print local variables, which may hold a password
)
for module in (studies, association, extraction, sources, models, counts, synth):
    app.add_typer(module.commands)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"cohortwise {version('cohortwise')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


def _show_notes_plainly() -> None:
    usual = warnings.showwarning

    def show(message: Warning | str, category: type[Warning], *place: Any, **more: Any) -> None:
        from cohortwise.common.progress import say

        if issubclass(category, CohortwiseWarning):
            say(f"Note: {message}")
        else:
            usual(message, category, *place, **more)

    warnings.showwarning = show


def main() -> None:
    logging.getLogger("cohortwise").setLevel(logging.INFO)  # whatever a library does to the root
    _show_notes_plainly()
    gc.set_threshold(50_000)  # imports and syntax trees make many objects, and little garbage
    # A cluster's polite kill then cleans up as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):  # not every terminal can show every name
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="cohortwise")
    except CohortwiseError as error:
        sys.exit(f"Error: {error}")
    finally:
        gc.freeze()  # or Python would take every tree apart on its way out
