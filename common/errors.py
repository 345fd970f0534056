"""The one error that users are meant to see."""

from collections.abc import Iterable
from difflib import get_close_matches


class CohortwiseError(Exception):
    """Bad input or a fault outside the program. The message says what, where and what to do."""


def did_you_mean(name: str, choices: Iterable[str]) -> str:
    """A sentence to append to an error, or nothing when no choice is close."""
    by_folded = {choice.casefold(): choice for choice in choices}
    close = get_close_matches(name.casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[close[0]]}?" if close else ""


def first_line(error: Exception) -> str:
    """A library's message, fit to stand inside one of our sentences."""
    return " ".join(str(error).strip().partition("\n")[0].split()).rstrip(".")
