"""The stays that a database's own declarations keep out of a study.

Those that two databases hold must not be on both sides of a validation. Newborns do not belong
among adults, whose ranges and scores mean nothing for them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from string import Template

import pandas as pd

from cohortwise.cohorts.compile.code_lists import TRUTHS
from cohortwise.cohorts.compile.code_spelling import folded
from cohortwise.common.errors import CohortwiseError
from cohortwise.common.layouts import Layout, Layouts, Overlap, named, overlap_between
from cohortwise.modeling.data.dataset import Dataset, Exclusion, Provenance
from cohortwise.modeling.settings.study import Study
from cohortwise.modeling.settings.validation import Restriction
from cohortwise.tables import Table


@dataclass(frozen=True)
class Separation:
    """What is done to one set. `own` is what its database declares of another that holds its stays.

    It `cuts` those stays out, or else, with `later_than`, the years that may hold another's.
    """

    own: Overlap | None = None
    cuts: bool = False
    later_than: int | None = None
    caveat: str = ""
    without_newborns: bool = False

    def applied(self, dataset: Dataset, table: Table) -> Dataset:
        """`dataset` has all the rows of `table`."""
        index, settings = dataset.frame.index, dict(dataset.provenance.parameters)

        def cut(keep: "pd.Series[bool]", step: str, reason: str) -> Dataset:
            kept = keep.set_axis(index).loc[dataset.frame.index].to_numpy(bool)
            if not kept.any():
                raise CohortwiseError(
                    f"Every stay of {dataset.name} is left out ({reason}). Give other patients."
                )
            return dataset.narrowed(kept, step, Exclusion(reason, "cohort"))

        if (own := self.own) and not settings.get(own.parameter):
            if self.cuts:
                dataset = cut(~_periods(table).isin(own.periods), own.criterion, own.exclusion)
            # So that a saved model can tell whether it has seen any such stay.
            has_none = table.find("period") and not _periods(table).isin(own.periods).any()
            settings[own.parameter] = bool(self.cuts or has_none)
        if year := self.later_than:
            is_later = pd.to_numeric(_periods(table).str[:4], errors="coerce").gt(year)
            reason = f"Admitted by {year}, and so perhaps among the model's own patients"
            dataset = cut(is_later, f"Admitted after {year}", reason)
        if self.without_newborns and table.find("age"):
            dataset = cut(table.numbers("age").ne(0), "Not a newborn", "Newborn")
        caveats = (*dataset.provenance.caveats, *filter(None, [self.caveat]))
        origin = replace(dataset.provenance, caveats=caveats, parameters=settings)
        return replace(dataset, provenance=origin)


ALONE = Separation()


def separations(tables: Sequence[Table], study: Study, known: Layouts) -> list[Separation]:
    """For a study's sets, of which the first is its own. The declaring database gives way."""
    sources = [_source_of(table, known) for table in tables]
    present = {each.database for each in sources if each}
    settings = {folded(name): str(v).lower() for name, v in study.extraction.parameters.items()}
    found = []
    for source in sources:
        own = source.overlap if source else None
        cuts = own and own.database in present and TRUTHS.get(settings.get(own.parameter, ""), True)
        caveat = ""
        if sources[0] and source and (shared := overlap_between(sources[0], source)):
            caveat = _statement(shared, sources[0])
            is_apart = any(
                t.metadata and t.metadata.parameters.get(shared.parameter) for t in tables
            )
            if not (is_apart or TRUTHS.get(settings.get(shared.parameter, ""), True)):
                caveat = (
                    f"Some stays are also in {sources[0].title}, as {shared.parameter} was set to "
                    "false. So this is not a validation."
                )
        found.append(
            Separation(own, bool(cuts), None, caveat, _has_newborns(source, study.data.restrict))
        )
    return found


def separation_from(developed: Provenance, table: Table, known: Layouts) -> Separation:
    """For a table that is to judge a saved model. Only the table can give way."""
    ours, theirs = named(developed.database or "", known), _source_of(table, known)
    found = Separation(without_newborns=_has_newborns(theirs, developed.restrictions))
    if not (ours and theirs and (shared := overlap_between(ours, theirs))):
        return found
    found = replace(found, caveat=_statement(shared, ours))
    if shared is theirs.overlap:
        return replace(found, own=shared, cuts=True)
    has_seen_none = developed.parameters.get(shared.parameter)
    return found if has_seen_none else replace(found, later_than=shared.last_year)


def _has_newborns(source: Layout | None, rules: Sequence[Restriction]) -> bool:
    """A study that restricts age has chosen for itself."""
    return bool(source and source.newborns) and all(e.column.lower() != "age" for e in rules)


def _statement(shared: Overlap, other: Layout) -> str:
    return Template(shared.statement).safe_substitute(other=other.title)


def _source_of(table: Table, known: Layouts) -> Layout | None:
    """A table that was saved without its metadata still names a database of one hospital."""
    if table.metadata and table.metadata.database:
        return named(table.metadata.database, known)
    sites = list(table.text("site").dropna().unique()) if table.find("site") else []
    return named(sites[0], known) if len(sites) == 1 and table.find("stay_id") else None


def _periods(table: Table) -> "pd.Series[str]":
    if not table.find("period"):
        raise CohortwiseError(
            f"{table.name} has no column period, which tells the stays that are in both databases. "
            "Give the table as extract wrote it."
        )
    return table.text("period")
