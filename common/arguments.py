"""Arguments of the Python functions."""

from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")


def as_list(given: T | Iterable[T] | None) -> list[T]:
    """One value or several. A string is one value, and not its letters."""
    if given is None:
        return []
    if isinstance(given, Iterable) and not isinstance(given, str):
        return list(given)
    return [given]
