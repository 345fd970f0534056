"""What the definitions say of themselves for a report: names, criteria and methods."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from string import Template

from cohortwise.cohorts.compile.catalog import BUNDLED, Catalog
from cohortwise.cohorts.compile.parameters import Parameters
from cohortwise.common.errors import did_you_mean
from cohortwise.common.feature_metadata import FeatureMetadata

LISTED, IN_STAY = "Listed by the cohort's query", "Time zero in the ICU stay"

_OF_ANY_COHORT = {LISTED: "Not selected by the cohort's query", IN_STAY: "Time zero after the stay"}


@dataclass(frozen=True)
class ColumnWording:
    """The contents of `sql/wording.toml`."""

    on_arrival: list[str]
    characteristics: dict[str, list[str]]
    labels: dict[str, str]
    values: dict[str, dict[str, str]]

    def values_of(self, column: str) -> dict[str, str]:
        return next((names for each, names in self.values.items() if fnmatchcase(column, each)), {})


@cache
def column_wording() -> ColumnWording:
    return ColumnWording(**tomllib.loads((BUNDLED / "wording.toml").read_text(encoding="utf-8")))


def worded(
    metadata: FeatureMetadata, catalog: Catalog, parameters: Parameters, criteria: Mapping[str, str]
) -> FeatureMetadata:
    """With what the cohort's header and the statements of methods say. `criteria` go by column."""
    cohort, values = catalog.cohort, parameters.values

    def filled(line: re.Match[str]) -> str:
        return Template(line[line.lastindex or 0]).safe_substitute(values)

    exclusions = {}
    for line in cohort.header(r"excluded by (?P<name>\w+)(?: with (?P<switch>\w+))?"):
        if (name := line["name"].lower()) not in criteria:
            raise cohort.mistake(
                f"an exclusion is worded for {name}, which is not one of the criteria."
                + (did_you_mean(name, criteria) or " Correct it or take it out."),
                cohort.text.find(line["name"]),
            )
        is_off = line["switch"] and not values.get(line["switch"].lower(), True)
        exclusions[criteria[name]] = "" if is_off else filled(line)
    return replace(
        metadata,
        population=next(map(filled, cohort.header("population")), None),
        exclusions=_OF_ANY_COHORT | exclusions,
        methods=list(_statements(catalog, parameters)),
    )


def _statements(catalog: Catalog, parameters: Parameters) -> Iterator[dict[str, str]]:
    """A definition that a user has replaced is not what its statement describes."""
    bundled = {
        each.file for each in (catalog.cohort, *catalog.definitions.values()) if each.bundled
    }
    values = {name: "unset" if each is None else each for name, each in parameters.values.items()}
    written = {name: "none" if each == "" else each for name, each in values.items()}
    source = BUNDLED / "sources" / catalog.database.replace("-", "_")
    for file in filter(Path.is_file, (BUNDLED / "methods.toml", source / "methods.toml")):
        for each in tomllib.loads(file.read_text(encoding="utf-8"))["statement"]:
            described, when = each.pop("file", None), each.pop("when", {})
            holds = all(values.get(name, "unset") == value for name, value in when.items())
            if holds and (described is None or f"sql/{described}" in bundled):
                yield each | {"text": Template(each["text"]).safe_substitute(written)}
