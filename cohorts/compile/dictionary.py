"""What each column of a feature table means and when it is known, read from the definitions."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from string import Template

from sqlglot import exp

from cohortwise.cohorts.compile.binding import Binder
from cohortwise.cohorts.compile.catalog import BUNDLED, Catalog
from cohortwise.cohorts.compile.code_lists import ADDED_IN, Cells, bundled_rows
from cohortwise.cohorts.compile.contract import contract
from cohortwise.cohorts.compile.definition import Definition
from cohortwise.cohorts.compile.parameters import Parameters
from cohortwise.common.errors import CohortwiseError

# From the safest to the least safe.
KNOWN = ("in_window", "assumed_time", "assumed_preexisting", "after_window")


@dataclass(frozen=True)
class Entry:
    column: str
    role: str
    unit: str
    known: str
    description: str
    revision: int = 1
    """Rises when a release changes what the column means, so that an older model can tell."""


def describe(
    catalog: Catalog,
    binder: Binder,
    parameters: Parameters,
    *,
    whole_stay: bool,
) -> dict[Definition, list[Entry]]:
    """The columns that each definition gives to the table, in the table's order.

    A column that a user works out takes the place of a bundled one of the same name and role.
    """
    timing = _Timing(catalog, parameters, whole_stay=whole_stay)
    definitions = [(catalog.definitions["identifiers"], "id", "in_window")]
    definitions += [(catalog.definitions["flags"], "flag", "in_window")]
    definitions += [(outcome, "outcome", "after_window") for outcome in catalog.within("outcomes")]
    definitions += [
        (feature, _role(feature), timing.of_feature(feature))
        for feature in catalog.within("features", "scores")
    ]
    mode = "as_published" if parameters.values["as_published"] else "default"
    revisions = [row for _, row in bundled_rows(BUNDLED / "revisions.csv")]
    owners: dict[str, tuple[Definition, Entry, object]] = {}
    for definition, role, known in definitions:
        keys = ["stay_id"] if role == "outcome" else ["stay_id", "window_name"]
        if absent := [key for key in keys if key not in definition.columns]:
            raise definition.mistake(f"the SELECT must give the column {absent[0]}. Add it.")
        for column, name, term in binder.columns(definition):
            if name == "window_name" or (name == "stay_id" and role != "id"):
                continue
            if name in ("", "*"):
                raise definition.mistake("a column has no name. Name each one, with AS.", column)
            if name in owners:
                owner, entry, added_in = owners.pop(name)
                is_own = not definition.bundled and isinstance(column, exp.Alias)
                if not (is_own and owner.bundled and entry.role == role):
                    if definition.bundled and (where := term.get(ADDED_IN) or added_in):
                        raise CohortwiseError(
                            f"{where}: there is already a column {name}. Rename it."
                        )
                    raise definition.mistake(
                        f"{owner.file} already gives a column {name}. Rename it.", column
                    )
            values = {key: value or "" for key, value in term.items()}
            note = Template(definition.note(column)).safe_substitute(parameters.values | values)
            label, unit = _label_and_unit(note or name.replace("_", " ").capitalize())
            changes = (int(str(r[mode])) for r in revisions if fnmatchcase(name, str(r["columns"])))
            revision = max(changes, default=1) if definition.bundled else 1
            marked = _marked(catalog, name, term, known) if role == "feature" else known
            entry = Entry(
                name, role, unit, "after_window" if name == "in_cohort" else marked, label, revision
            )
            owners[name] = definition, entry, term.get(ADDED_IN)
    return {
        definition: [entry for owner, entry, _ in owners.values() if owner is definition]
        for definition, *_ in definitions
    }


def _marked(catalog: Catalog, name: str, term: Cells, known: str) -> str:
    """Less safe than its definition is, if the source has to assume the time of what it reads."""
    for mark in catalog.layout.marks:
        if mark.known not in KNOWN[1:-1]:
            raise CohortwiseError(
                f"{catalog.layout.folder / 'tables.toml'}: a mark's known is {mark.known}. Write "
                f"{' or '.join(KNOWN[1:-1])}."
            )
        if any(map(term.get, mark.terms)) or any(fnmatchcase(name, c) for c in mark.columns):
            known = max(known, mark.known, key=KNOWN.index)
    return known


def _role(feature: Definition) -> str:
    """A column that a window gives is a predictor, unless its file's header says otherwise."""
    lines = feature.header("role", "flag|comparator")
    return lines[0]["value"].lower() if lines else "feature"


def _label_and_unit(note: str) -> tuple[str, str]:
    match = re.fullmatch(r"(.*?)\s*\[([^\]]*)\]", note)
    return (match[1], match[2]) if match else (note, "")


class _Timing:
    """A feature is known no earlier than the latest thing it reads.

    The files of `windows/` cut what they read at the window's end, and say in a comment how safe
    the result is. Whatever reaches the data by another way may hold the future.
    """

    def __init__(self, catalog: Catalog, parameters: Parameters, *, whole_stay: bool) -> None:
        self._catalog = catalog
        self._whole_stay = whole_stay
        self._parameters = parameters
        self._found: dict[str, str] = {}

    def of_feature(self, feature: Definition) -> str:
        known = self._of(feature.name)
        if known == "after_window" and not self._parameters.hindsight:
            table = next((name for name in feature.reads if self._of(name) == known), None)
            if table is None:
                raise feature.mistake("a feature from after the window needs --as-published.")
            windowed = ", ".join(name for name in contract() if name.startswith("window_"))
            raise feature.mistake(
                f"{table} holds what happened after the window, so a feature may not read it. "
                f"Read one of: {windowed}. If your SQL itself keeps only what was known by "
                "stay_windows.end_minute, say so with the line: -- known: in_window",
                feature.mention(table),
            )
        return known

    def _of(self, name: str) -> str:
        if name in self._catalog.code_lists:
            return "in_window"
        if name not in self._catalog.definitions:
            return "after_window"
        if name not in self._found:
            definition = self._catalog.definitions[name]
            self._found[name] = self._declared(definition) or max(
                map(self._of, definition.reads), key=KNOWN.index, default="in_window"
            )
        return self._found[name]

    def _declared(self, definition: Definition) -> str | None:
        lines = definition.header(r"known(?: with (?P<name>\w+))?", r"\S+")
        lines.sort(key=lambda line: not line["name"])  # one with a condition outranks a plain one
        holding = (e for e in lines if not e["name"] or self._parameters.values.get(e["name"]))
        known = next((line["value"].lower() for line in holding), None)
        if known is not None and known not in KNOWN:
            raise definition.mistake(f"known is {known}. Write one of {', '.join(KNOWN)}.")
        cuts = definition.bundled and self._catalog.folders[definition.name] == "windows"
        known = known or ("in_window" if cuts else None)
        # What is gathered over a whole stay is known only once the stay has ended.
        if known and self._whole_stay and definition.name != "window_stays":
            return "after_window"
        return known
