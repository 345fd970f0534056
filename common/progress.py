"""Messages and progress, on standard error so that standard output stays a result."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn

from cohortwise.common.errors import without_passwords

Advance = Callable[[float], None]

_LOG_EVERY_SECONDS = 20
_console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def say(message: str) -> None:
    _console.print(without_passwords(message))


@contextmanager
def progress(description: str, total: float | None = None) -> Iterator[Advance]:
    """Show a task. Call what it yields with each amount done; a total adds the time left."""
    say(description)
    bar = Progress(
        TextColumn("  {task.description}", markup=False),
        BarColumn(),
        TimeElapsedColumn(),
        TimeRemainingColumn(),
        console=_console,
        transient=True,
        disable=not _console.is_terminal,
    )
    task = bar.add_task(without_passwords(description), total=total)
    finished = threading.Event()
    started = time.monotonic()

    def log_for_files() -> None:
        while not finished.wait(_LOG_EVERY_SECONDS):
            elapsed, done = time.monotonic() - started, bar.tasks[0].completed
            left = f", about {elapsed * (total - done) / done:.0f} s left" if total and done else ""
            say(f"  {description}: {elapsed:.0f} s so far{left}")

    if _console.is_terminal:
        bar.start()
    else:
        threading.Thread(target=log_for_files, daemon=True).start()
    try:
        yield lambda amount: bar.advance(task, amount)
    finally:
        finished.set()
        if _console.is_terminal:
            bar.stop()
