"""Messages and progress, on standard error so that standard output stays a result.

Messages are records of the logger `cohortwise`, and notes are `CohortwiseWarning`s.
"""

import inspect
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
        if not _program_prints():
            _console.print(record.getMessage())


_log = logging.getLogger("cohortwise")
_log.addHandler(_Terminal())
# Python shows a warning once, but a second study in the same notebook needs its notes too.
warnings.filterwarnings("always", category=CohortwiseWarning, append=True)


def _program_prints() -> bool:
    return any(getattr(each, "stream", None) is sys.stderr for each in logging.root.handlers)


def _is_unconfigured() -> bool:
    """A program that has said nothing of logging is shown the progress of long work."""
    levels = _log.level, logging.root.level, logging.root.manager.disable
    return levels == (logging.NOTSET, logging.WARNING, logging.NOTSET) and not _program_prints()


def say(message: str) -> None:
    show = _console.print if _is_unconfigured() else _log.info
    show(without_passwords(message))


def warn(note: str) -> None:
    """Something that bears on the results, and does not stop the work."""
    frame, depth, outermost = inspect.currentframe(), 1, 1
    while frame:
        if frame.f_globals.get("__name__", "").partition(".")[0] == _log.name:
            outermost = depth
        frame, depth = frame.f_back, depth + 1
    warnings.warn(without_passwords(note), CohortwiseWarning, stacklevel=outermost + 1)


@contextmanager
def progress(description: str, total: float | None = None) -> Iterator[Advance]:
    """Show a task. Call what it yields with each amount done; a total adds the time left."""
    say(description)
    has_bar = _console.is_terminal and (_is_unconfigured() or _log.isEnabledFor(logging.INFO))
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
