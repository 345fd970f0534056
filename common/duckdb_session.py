"""Makes a DuckDB connection behave in a terminal or a notebook."""

from collections.abc import Iterator
from contextlib import contextmanager

from duckdb import DuckDBPyConnection


@contextmanager
def interruptible(connection: DuckDBPyConnection) -> Iterator[None]:
    """DuckDB turns Ctrl-C into a RuntimeError, and its other threads work on until told to stop."""
    try:
        yield
    except RuntimeError as error:
        if str(error) != "Query interrupted":
            raise
        connection.interrupt()
        raise KeyboardInterrupt from None


def hide_progress_bar(connection: DuckDBPyConnection) -> None:
    """We show our own. In Jupyter without ipywidgets it is off, and even turning it off fails."""
    if connection.execute("SELECT current_setting('enable_progress_bar')").fetchall()[0][0]:
        connection.execute("SET enable_progress_bar = false")
