"""An analysis that the data do not allow is recorded with its reason, and the rest go on."""

from collections.abc import Callable
from typing import Any, TypeVar

from cohortwise.common.errors import CohortwiseError
from cohortwise.modeling.validation.results import Skipped

T = TypeVar("T")


def run_or_skip(analysis: str, function: Callable[..., T], *arguments: Any) -> T | Skipped:
    try:
        return function(*arguments)
    except CohortwiseError as error:
        return Skipped(analysis, str(error))


class SkipLog:
    def __init__(self) -> None:
        self.skipped: list[Skipped] = []

    def run(self, analysis: str, function: Callable[..., T], *arguments: Any) -> T | None:
        return self.keep(run_or_skip(analysis, function, *arguments))

    def keep(self, result: T | Skipped) -> T | None:
        if isinstance(result, Skipped):
            self.skipped.append(result)
            return None
        return result

    def skip(self, analysis: str, reason: str) -> None:
        self.skipped.append(Skipped(analysis, reason))
