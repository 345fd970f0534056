"""The values that a bundled column can take, from `sql/limits.csv` and the measures' ranges."""

import csv
import math
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from importlib.resources import files
from string import Template

from cohortwise.common.windows import parse_window
from cohortwise.modeling.data.dataset import Provenance
from cohortwise.modeling.data.inputs import Input


@dataclass(frozen=True)
class Limits:
    low: float = -math.inf
    high: float = math.inf
    whole: bool = False
    not_above: tuple[str, ...] = ()


def declared_limits(item: Input, origin: Provenance) -> Limits:
    """A user's own column has those of the bundled one with the same name and the same unit."""
    given = dict(origin.parameters)
    if origin.window and not origin.has_late_values:
        given["window_hours"] = parse_window(origin.window).hours

    def end(text: str, unlimited: float) -> float:
        value = given.get(text.strip("${}")) if text.startswith("$") else text
        return unlimited if value is None else float(value)

    for row in _rules() if item.known or item.unit else ():
        if row["unit"] == item.unit and fnmatchcase(item.name.casefold(), row["columns"]):
            low, high = end(row["low"], 0), end(row["high"], math.inf)
            # Patients beyond them show that the column has another definition.
            if low <= item.usual[0] and item.usual[1] <= high:
                return Limits(low, high, row["whole"] == "yes", tuple(row["not_above"].split("|")))
    return Limits()


@cache
def _rules() -> list[dict[str, str]]:
    measures = [row for row in _rows("codes/measures.csv") if row["summarised"] == "yes"]
    return [
        {key: Template(text).safe_substitute(measure) for key, text in row.items()}
        for row in _rows("limits.csv")
        for measure in (measures if "$" in row["columns"] else [{}])
    ]


def _rows(name: str) -> Iterator[dict[str, str]]:
    return csv.DictReader(files("cohortwise.sql").joinpath(name).read_text("utf-8").splitlines())
