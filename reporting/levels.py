"""The order in which a predictor's levels are shown. A model holds them commonest first."""

import re
from collections.abc import Sequence

from cohortwise.modeling.data.inputs import OTHER

_NUMBER = re.compile(r"((?:^-)?\d+(?:\.\d+)?)")


def in_order(levels: Sequence[str | float]) -> list[int]:
    """Their positions: by number, as in "2" before "10", then by letter, with the pooled last."""

    def key(position: int) -> tuple[bool, list[str | float]]:
        parts = _NUMBER.split(str(levels[position]).casefold())
        mixed = [float(part) if at % 2 else part for at, part in enumerate(parts)]
        return levels[position] == OTHER, mixed

    return sorted(range(len(levels)), key=key)
