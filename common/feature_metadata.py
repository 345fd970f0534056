"""What `extract` records in each parquet file that it writes."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Self

from cohortwise.common.conventions import UnderConventions
from cohortwise.common.formats import FEATURE_TABLE_VERSION, require_readable

KEY = "cohortwise"


@dataclass(frozen=True)
class FeatureMetadata(UnderConventions):
    """The defaults stand for what an earlier format did not record."""

    format_version: int = 1
    cohort: str | None = None
    database: str | None = None
    as_published: bool = False
    conventions: Sequence[str] = ()
    """The papers' conventions that were in force, whether set together or one by one."""
    hindsight: Sequence[str] = ()
    """Those of them that look past the window's end."""
    synthetic: bool = False
    parameters: Mapping[str, Any] = field(default_factory=dict)
    caveats: Mapping[str, str] = field(default_factory=dict)
    """What a report must say of the definitions, under the parameter that it follows from."""
    caveat_columns: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The only columns that a caveat bears on, if it does not bear on who is in the cohort."""
    time_zero: str | None = None
    """What the window counts from, unless that is ICU admission for every stay."""
    follow_up: str | None = None
    population: str | None = None
    """Who the cohort is, as in "adults in intensive care with sepsis"."""
    exclusions: Mapping[str, str] = field(default_factory=dict)
    """By step of the attrition, the reason for exclusion. It is empty for one that is off."""
    methods: Sequence[Mapping[str, str]] = ()
    """The statements of `sql/methods.toml` and of the source's own that hold for this table."""
    attrition: Sequence[Mapping[str, Any]] = ()
    window: str | None = None
    """None in a file that is not a table of features."""
    dictionary: Sequence[dict[str, Any]] = ()

    @classmethod
    def from_json(cls, stored: str | bytes, table_name: str) -> Self:
        given = dict(json.loads(stored))
        require_readable(table_name, given.get("format_version", 1), FEATURE_TABLE_VERSION)
        return cls(**{each.name: given[each.name] for each in fields(cls) if each.name in given})

    def as_dict(self) -> dict[str, Any]:
        left_out = [name for name in ("window", "dictionary") if not getattr(self, name)]
        return {name: value for name, value in asdict(self).items() if name not in left_out}
