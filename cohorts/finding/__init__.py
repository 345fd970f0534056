"""Searches a source's tests, items, drugs and codes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from cohortwise.cohorts.compile.binding import Binder
from cohortwise.cohorts.compile.catalog import Catalog
from cohortwise.cohorts.finding.columns import Columns
from cohortwise.cohorts.finding.counting import Counter, Counts, Key
from cohortwise.cohorts.finding.lines import (
    Line,
    line_for,
    name_for,
    pattern_for,
    plausible_range,
)
from cohortwise.cohorts.finding.searches import Search, declared, searches_of
from cohortwise.cohorts.finding.wording import Sought, initials
from cohortwise.cohorts.storage import Source
from cohortwise.common.layouts import Layouts
from cohortwise.common.progress import progress, warn

# In a list with one of these, a name can count towards several columns. In any other, an item that
# has a column needs no more.
_SHARED = ("pattern", "prefix")


@dataclass(frozen=True)
class Match:
    table: str
    about: str
    """What the table holds."""
    id: str | int
    label: str
    unit: str | None
    """The commonest of `units`, each of which has its stays."""
    units: dict[str, int]
    stays: int
    column: str | None
    """What the first of its `columns` is called, without an ending such as _max."""
    columns: list[str]
    icd_version: int | None
    codes: list[str]
    line: Line | None


@dataclass
class _Item:
    label: str
    codes: list[str] = field(default_factory=list)


def find_matches(sought: Sought, source: Source, catalog: Catalog, known: Layouts) -> list[Match]:
    """In the order of the source's searches, and in each with the most stays first."""
    searches = list(_possible(searches_of(catalog), source))
    binder = Binder(catalog, {})
    columns, counter = Columns(catalog, binder), Counter(source, binder, searches)
    found = []
    with progress("Searching the names", len(searches)) as advance:
        for search in searches:
            if items := _matching(sought, search, counter, columns.measures(search)):
                found.append((search, items, {item for item, _ in items}))
            advance(1)
    counter.prepare((search, ids) for search, _, ids in found)
    writer = _Writer(sought, catalog, columns, [s for each in known for s in declared(each)])
    for search, items, _ in found:
        writer.reserve(search, items)
    matches: list[Match] = []
    with progress("Counting the stays of what matched", len(found)) as advance:
        for search, items, ids in found:
            matches += writer.matches(search, items, counter.counts(search, ids))
            advance(1)
    return matches


def _possible(searches: Sequence[Search], source: Source) -> Iterator[Search]:
    absent = set(source.absent_tables)
    for search in searches:
        if lacked := absent & search.tables:
            warn(f"{search.about} were not searched: the source has no table {min(lacked)}.")
        else:
            yield search


def _matching(
    sought: Sought, search: Search, counter: Counter, measures: Mapping[str, str]
) -> dict[Key, _Item]:
    found: dict[Key, _Item] = {}
    for item, version, label, words, written in counter.items(search):
        codes = (written or "").replace(",", " ").split()
        text = f"{label or ''} {words or ''} {measures.get(item, '')}"
        text += f" {initials(label)}" if search.place and label else ""
        if sought.fits(text, codes, None if codes else item):
            own = found.setdefault((item, version), _Item(label or item))
            own.codes = sorted({*own.codes, *codes})
    return found


class _Writer:
    def __init__(
        self, sought: Sought, catalog: Catalog, columns: Columns, everywhere: Sequence[Search]
    ) -> None:
        self._sought = sought
        self._lists = catalog.code_lists
        self._columns = columns
        self._everywhere = everywhere
        self._given: set[str] = set()

    def reserve(self, search: Search, items: Mapping[Key, _Item]) -> None:
        """A drug keeps its plain name, and its level in the blood gets another."""
        for item in items.values() if "$phrase_name" in search.line.values() else ():
            self._given.add(name_for(self._sought.phrase_in(item.label), self._columns.taken))

    def matches(
        self, search: Search, items: Mapping[Key, _Item], counts: Mapping[Key, Counts]
    ) -> Iterator[Match]:
        bundled = self._columns.of(search, {key: item.codes for key, item in items.items()})
        is_shared = any(column in search.line for column in _SHARED)
        for key in sorted(items, key=lambda key: (-counts[key].stays, key[1] or 0, key[0])):
            (code, version), item, own = key, items[key], counts[key]
            units = dict(sorted(own.units.items(), key=lambda pair: (-pair[1], pair[0])))
            unit = next(iter(units), None)
            needs_line = search.list and (is_shared or not bundled[key])
            yield Match(
                table=search.table,
                about=search.about,
                id=int(code) if code.isdecimal() and not item.codes else code,
                label=item.label,
                unit=unit,
                units=units,
                stays=own.stays,
                column=next(iter(bundled[key]), None),
                columns=[column for each in bundled[key].values() for column in each],
                icd_version=version,
                codes=item.codes,
                line=self._line(search, key, item.label, unit, own) if needs_line else None,
            )

    def _line(
        self, search: Search, key: Key, label: str, unit: str | None, counts: Counts
    ) -> Line | None:
        """None for an item that ought to have numbers, and has none."""
        if "value" in search.rows.columns and not counts.sizes:
            return None
        sought, taken = self._sought, self._columns.taken
        phrase = sought.phrase_in(label)
        values = {
            "id": key[0],
            "icd_version": str(key[1]),
            "label": label,
            "unit": unit or "",
            "pattern": pattern_for(key[0]),
            "phrase": " ".join(phrase.lower().split()),
            "phrase_name": name_for(phrase, taken),
            "text_name": name_for("icd " * sought.is_codes + " ".join(sought.typed), taken),
            # A second row of one name would replace the first.
            "name": name_for(label, taken | self._given) if "$name" in search.line.values() else "",
            **(plausible_range(counts.sizes) if counts.sizes else {}),
        }
        self._given.add(values["name"])
        return line_for(search, values, self._lists[str(search.list)], self._everywhere)
