"""The columns of the feature table that an item already leads to."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property

import duckdb

from cohortwise.cohorts.compile.binding import Binder
from cohortwise.cohorts.compile.catalog import Catalog
from cohortwise.cohorts.compile.steps import Step
from cohortwise.cohorts.compile.vocabulary import KINDS
from cohortwise.cohorts.engines.duckdb_runner import create_table
from cohortwise.cohorts.finding.counting import Key
from cohortwise.cohorts.finding.searches import FOUND, Search

# A kind of term, and its name.
Term = tuple[str, str]


class Columns:
    def __init__(self, catalog: Catalog, binder: Binder) -> None:
        self._catalog = catalog
        self._binder = binder
        self._lists = catalog.code_lists

    @cached_property
    def taken(self) -> set[str]:
        """The names that a new row must not have, as it would change a bundled column."""
        terms = {str(row["name"]) for row in self._lists["vocabulary"].rows}
        measures = {str(row["measure"]) for row in self._lists["measures"].rows}
        return terms | measures | self._all

    def measures(self, search: Search) -> dict[str, str]:
        """The name and label of each listed item's measures, by which it can be found too."""
        labels = {row["measure"]: row["label"] for row in self._lists["measures"].rows}
        found: dict[str, str] = defaultdict(str)
        for item, measure in self._listed(search):
            found[item] += f" {measure} {labels[measure]}"
        return dict(found)

    def of(self, search: Search, codes: Mapping[Key, list[str]]) -> dict[Key, dict[str, list[str]]]:
        """For each item, its columns under the name that they share."""
        terms: dict[Key, list[Term]] = defaultdict(list)
        for item, measure in self._listed(search):
            terms[item, None].append(("measure", measure))
        for key, term in self._declared(search, codes):
            terms[key].append(term)
        return {
            key: {name: own for term in terms[key] for name, own in self._columns(*term)}
            for key in codes
        }

    def _listed(self, search: Search) -> list[tuple[str, str]]:
        rows = self._lists["listed_items"].rows
        return [(str(r["item"]), str(r["measure"])) for r in rows if r["place"] == search.place]

    def _declared(self, search: Search, codes: Mapping[Key, list[str]]) -> list[tuple[Key, Term]]:
        if search.terms is None:
            return []
        with duckdb.connect(config={"threads": 1}) as local:
            local.execute(
                f"CREATE TABLE {FOUND} AS SELECT unnest($1::TEXT[]) AS id, "
                "unnest($2::BIGINT[]) AS icd_version, unnest($3::TEXT[]) AS codes",
                [
                    [item for item, _ in codes],
                    [v for _, v in codes],
                    [*map(" ".join, codes.values())],
                ],
            )
            for name in set(search.terms.reads) - {FOUND}:
                create_table(local, Step(name, self._lists[name].select(), (), None))
            create_table(local, Step("terms", self._binder.bind(search.terms), (), search.terms))
            version = "icd_version" if "icd_version" in search.terms.columns else "NULL"
            rows = local.execute(f"SELECT id, {version}, kind, name FROM terms ORDER BY ALL")
            return [((item, v), (kind, name)) for item, v, kind, name in rows.fetchall()]

    def _columns(self, kind: str, name: str) -> Iterator[tuple[str, list[str]]]:
        """A term with no column of its own may count towards its class, or another measure."""
        own = self._by_term.get((kind, name), [])
        if kind == "infusion":
            own = own + self._by_term.get(("dose", name), [])
        if own := own or [name] * (name in self._all and kind != "drug"):
            yield own[0] if len(own) == 1 else name, own
        for row in self._lists["vocabulary"].rows:
            if (row["kind"], row["name"]) == (kind, name) and row.get("class"):
                yield from self._columns(kind, str(row["class"]))
        for row in self._lists["measures"].rows if kind == "measure" and not own else ():
            if name in str(row.get("needs")).split("|"):
                yield from self._columns(kind, str(row["measure"]))

    @cached_property
    def _by_term(self) -> dict[Term, list[str]]:
        found: dict[Term, list[str]] = defaultdict(list)
        for feature in filter(self._binder.applies, self._catalog.within("features")):
            for _, column, term in self._binder.columns(feature):
                kind = next((kind for kind in KINDS if kind in term), None)
                found[(kind, str(term[kind])) if kind else ("column", column)].append(column)
        return dict(found)

    @cached_property
    def _all(self) -> set[str]:
        return {column for columns in self._by_term.values() for column in columns}
