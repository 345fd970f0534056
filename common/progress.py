"""Messages and progress, on standard error so that standard output stays a result.

Messages are records of the logger `cohortwise`, and notes are `CohortwiseWarning`s.
"""

import logging
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn

from cohortwise.common.errors import CohortwiseWarning, without_passwords

Advance = Callable[[float], None]

_LOG_EVERY_SECONDS = 20
_console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


class _Terminal(logging.Handler):
    """Prints above any progress bar, unless the program's own logging prints there already."""

    def emit(self, record: logging.LogRecord) -> None:
        if not any(getattr(each, "stream", None) is sys.stderr for each in logging.root.handlers):
            _console.print(record.getMessage())


_log = logging.getLogger("cohortwise")
_log.addHandler(_Terminal())
_log.setLevel(_log.level or logging.INFO)
# Python shows a warning once, but a second study in the same notebook needs its notes too.
warnings.filterwarnings("always", category=CohortwiseWarning, append=True)


def say(message: str) -> None:
    _log.info(without_passwords(message))


def warn(note: str) -> None:
    """Something that bears on the results, and does not stop the work."""
    warnings.warn(without_passwords(note), CohortwiseWarning, stacklevel=2)


@contextmanager
def progress(description: str, total: float | None = None) -> Iterator[Advance]:
    """Show a task. Call what it yields with each amount done; a total adds the time left."""
    say(description)
    has_bar = _console.is_terminal and _log.isEnabledFor(logging.INFO)
    bar = Progress(
        TextColumn("  {task.description}", markup=False),
        BarColumn(),
        TimeElapsedColumn(),
        TimeRemainingColumn(),
        console=_console,
        transient=True,
        disable=not has_bar,
    )
    task = bar.add_task(without_passwords(description), total=total)
    finished = threading.Event()
    started = time.monotonic()

    def log_for_files() -> None:
        while not finished.wait(_LOG_EVERY_SECONDS):
            elapsed, done = time.monotonic() - started, bar.tasks[0].completed
            left = f", about {elapsed * (total - done) / done:.0f} s left" if total and done else ""
            say(f"  {description}: {elapsed:.0f} s so far{left}")

    if has_bar:
        bar.start()
    else:
        threading.Thread(target=log_for_files, daemon=True).start()
    try:
        yield lambda amount: bar.advance(task, amount)
    finally:
        finished.set()
        if has_bar:
            bar.stop()
