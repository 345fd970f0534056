"""What the definitions say of themselves for a report: names, criteria and methods."""

import tomllib
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache

from cohortwise.cohorts.compile.catalog import BUNDLED


@dataclass(frozen=True)
class ColumnWording:
    """The contents of `sql/wording.toml`."""

    characteristics: dict[str, list[str]]
    labels: dict[str, str]
    values: dict[str, dict[str, str]]

    def values_of(self, column: str) -> dict[str, str]:
        return next((names for each, names in self.values.items() if fnmatchcase(column, each)), {})


@cache
def column_wording() -> ColumnWording:
    return ColumnWording(**tomllib.loads((BUNDLED / "wording.toml").read_text(encoding="utf-8")))
