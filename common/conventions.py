"""The papers' conventions, as `sql/conventions.csv` lists them, and which of them a table has."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

COHORT_STAYS_ONLY = "cohort_stays_only"
# A table that travels with its labels alone says that it looks ahead, but not how.
UNNAMED = "hindsight"


@dataclass(frozen=True)
class Convention:
    looks_ahead: bool
    meaning: str


@cache
def conventions() -> dict[str, Convention]:
    text = (files("cohortwise.sql") / "conventions.csv").read_text(encoding="utf-8")
    return {
        row["name"]: Convention(row["looks_ahead"] == "yes", row["meaning"])
        for row in csv.DictReader(text.splitlines())
    }


def convention(name: str) -> Convention:
    return conventions().get(name, Convention(True, "Some values use later information"))


class UnderConventions:
    """What follows from the conventions of a table, or of the model that was developed on it."""

    window: str | None
    as_published: bool
    conventions: Sequence[str]

    @property
    def in_force(self) -> list[str]:
        """One that is as published, and names none, has them all."""
        return list(self.conventions or (conventions() if self.as_published else ()))

    @property
    def looking_ahead(self) -> list[str]:
        return [name for name in self.in_force if convention(name).looks_ahead]

    @property
    def holds_future(self) -> bool:
        return bool(self.looking_ahead)

    @property
    def has_late_values(self) -> bool:
        """Whether features hold later information. Choosing the stays by it does not count."""
        return self.window == "stay" or bool(set(self.looking_ahead) - {COHORT_STAYS_ONLY})

    @property
    def set_alone(self) -> dict[str, bool]:
        """The settings that, with or without --as-published, give these conventions."""
        given = {name: name in self.in_force for name in conventions()}
        return {name: value for name, value in given.items() if value != self.as_published}

    @property
    def options(self) -> list[str]:
        """The options of `extract` that give these conventions."""
        settings = (f"--set {name}={str(value).lower()}" for name, value in self.set_alone.items())
        return [*["--as-published"] * self.as_published, *settings]

    @property
    def conventions_in_words(self) -> str:
        if UNNAMED in self.in_force:
            return "with later information"
        return f"with {' '.join(self.options)}" if self.options else "as known at the time"

    def has_conventions_of(self, other: "UnderConventions") -> bool:
        if UNNAMED in (*self.in_force, *other.in_force):
            return all(each.holds_future and not each.as_published for each in (self, other))
        return set(self.in_force) == set(other.in_force)
