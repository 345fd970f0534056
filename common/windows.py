"""The span of time from which features are taken, however it is typed."""

import re
from dataclasses import dataclass

from cohortwise.common.errors import CohortwiseError

_LONGEST_HOURS = 24 * 365
_WHOLE_STAY = "stay"


@dataclass(frozen=True)
class Window:
    hours: float | None
    """None for the whole ICU stay."""

    @property
    def name(self) -> str:
        return _WHOLE_STAY if self.hours is None else f"{self.hours:g}h"

    @property
    def setting(self) -> float | str:
        """As a study file gives it."""
        return self.hours or _WHOLE_STAY

    @property
    def minutes(self) -> float | None:
        return None if self.hours is None else round(60 * self.hours, 6)


def parse_window(given: str | float) -> Window:
    text = str(given).strip().lower()
    if text == _WHOLE_STAY:
        return Window(None)
    hours = re.fullmatch(r"(\d*\.?\d+) ?h?", text)
    if hours is None or not 0 < float(hours[1]) <= _LONGEST_HOURS:
        raise CohortwiseError(
            f"--window is {given}. Give hours, above 0 and up to {_LONGEST_HOURS}, or stay."
        )
    return Window(float(hours[1]))
