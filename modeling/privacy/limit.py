"""The fewest patients that a shared figure may describe. A study sets it for all of its work."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

USUAL_MIN_COUNT = 5
LEAST_LEAF = 5  # the fewest rows in a leaf of any tree, however low the limit

_min_count = ContextVar("min_count", default=USUAL_MIN_COUNT)


def min_count() -> int:
    return _min_count.get()


@contextmanager
def counts_from(limit: int) -> Iterator[None]:
    """Within the block, a count of 1 to `limit` - 1 patients is small."""
    token = _min_count.set(limit)
    try:
        yield
    finally:
        _min_count.reset(token)
