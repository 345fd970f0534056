"""The stays that a database's own declarations keep out of a study.

Those that two databases hold must not be on both sides of a validation. Newborns do not belong
among adults, whose ranges and scores mean nothing for them.
"""

from collections.abc import Iterable, Iterator, Sequence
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

_UNKNOWN = "unknown"


@dataclass(frozen=True)
class Separation:
    """What is done to one set, which holds stays of `sources`.

    Each of `cuts` is one of those databases, and what it shares with another that is in use.
    """

    sources: Layouts = ()
    cuts: tuple[tuple[Layout, Overlap], ...] = ()
    caveat: str = ""
    without_newborns: bool = False

    def shared(self, table: Table) -> Iterator[tuple["pd.Series[bool]", str, str]]:
        """The rows to leave out, with the criterion that they fail and the reason."""
        for source, overlap in self.cuts:
            own = _database_of_rows(table, self.sources).eq(source.database)
            if overlap is not source.overlap:
                year = overlap.last_year
                is_later = pd.to_numeric(_periods(table).str[:4], errors="coerce").gt(year)
                reason = f"Admitted by {year}, and so perhaps among the model's own patients"
                yield own & ~is_later, f"Admitted after {year}", reason
            elif not _was_cut(table, overlap):
                rows = own & _periods(table).isin(overlap.periods)
                yield rows, overlap.criterion, overlap.exclusion

    def applied(self, dataset: Dataset, table: Table) -> Dataset:
        """`dataset` has all the rows of `table`."""
        index, settings = dataset.frame.index, dict(dataset.provenance.parameters)
        databases, steps = _database_of_rows(table, self.sources), list(self.shared(table))
        if self.without_newborns and table.find("age"):
            among = databases.isin([each.database for each in self.sources if each.newborns])
            steps.append((among & table.numbers("age").eq(0), "Not a newborn", "Newborn"))
        for rows, step, reason in steps:
            kept = ~rows.set_axis(index).loc[dataset.frame.index].to_numpy(bool)
            if not kept.any():
                raise CohortwiseError(
                    f"Every stay of {dataset.name} is left out ({reason}). Give other patients."
                )
            dataset = dataset.narrowed(kept, step, Exclusion(reason, "cohort"))
        # So that a saved model can tell whether it has seen any shared stay.
        for source in self.sources:
            if (own := source.overlap) and not settings.get(own.parameter):
                settings[own.parameter] = (source, own) in self.cuts or bool(
                    table.find("period")
                    and not _periods(table)[databases.eq(source.database)].isin(own.periods).any()
                )
        origin = replace(
            dataset.provenance,
            databases=tuple(sorted(databases.unique())) if self.sources else (),
            caveats=(*dataset.provenance.caveats, *filter(None, [self.caveat])),
            parameters=settings,
        )
        return replace(dataset, provenance=origin)


ALONE = Separation()


def separations(tables: Sequence[Table], study: Study, known: Layouts) -> list[Separation]:
    """For a study's sets, of which the first is its own. The declaring database gives way."""
    held = [set(_database_of_rows(table, known).unique()) for table in tables]
    present = set().union(*held)
    settings = {folded(name): str(v).lower() for name, v in study.extraction.parameters.items()}
    found: list[Separation] = []
    for names in held:
        sources = _among(names, known)
        cuts = tuple(
            (each, own)
            for each in sources
            if (own := each.overlap)
            and own.database in present
            and TRUTHS.get(settings.get(own.parameter, ""), True)
        )
        caveat = _caveat(held[0], names, known) if found else ""
        for first, _, shared in _overlaps(held[0], names, known) if found else ():
            is_apart = all(
                _was_cut(table, shared)
                for table, its in zip(tables, held, strict=True)
                if any(each.overlap is shared for each in _among(its, known))
            )
            if not (is_apart or TRUTHS.get(settings.get(shared.parameter, ""), True)):
                caveat = (
                    f"Some stays are also in {first.title}, as {shared.parameter} was set to "
                    "false. So this is not a validation."
                )
        found.append(Separation(sources, cuts, caveat, _has_newborns(sources, study.data.restrict)))
    return found


def separation_from(
    developed: Provenance, table: Table, known: Layouts, recalibrated_in: Sequence[str] = ()
) -> Separation:
    """For a table that is to judge a saved model. Only the table can give way."""
    names = set(_database_of_rows(table, known).unique())
    sources, seen = _among(names, known), {*shared_in(developed, known), *recalibrated_in}
    cuts = tuple((theirs, shared) for _, theirs, shared in _overlaps(seen, names, known))
    caveat = _caveat(set(developed.held), names, known)
    return Separation(sources, cuts, caveat, _has_newborns(sources, developed.restrictions))


def shared_in(origin: Provenance, known: Layouts) -> tuple[str, ...]:
    """A set's databases, without one whose shared stays it has none of."""
    return tuple(
        each.database
        for each in _among(origin.held, known)
        if not (each.overlap and origin.parameters.get(each.overlap.parameter))
    )


def _among(names: Iterable[str], known: Layouts) -> Layouts:
    return tuple(filter(None, (named(name, known) for name in sorted(names))))


def _overlaps(
    ours: Iterable[str], theirs: Iterable[str], known: Layouts
) -> list[tuple[Layout, Layout, Overlap]]:
    return [
        (one, other, shared)
        for one in _among(ours, known)
        for other in _among(theirs, known)
        if (shared := overlap_between(one, other))
    ]


def _caveat(ours: set[str], theirs: set[str], known: Layouts) -> str:
    for first, _, shared in _overlaps(ours, theirs, known):
        if len(ours) == len(theirs) == 1:
            return Template(shared.statement).safe_substitute(other=first.title)
        return (
            f"Some of the patients are from the same hospital as in {first.title}. No stay is in "
            "both sets. Some patients may be, as the identifiers cannot be linked."
        )
    return ""


def _was_cut(table: Table, overlap: Overlap) -> bool:
    return bool(table.metadata and table.metadata.parameters.get(overlap.parameter))


def _has_newborns(sources: Layouts, rules: Sequence[Restriction]) -> bool:
    """A study that restricts age has chosen for itself."""
    return any(e.newborns for e in sources) and all(e.column.lower() != "age" for e in rules)


def _database_of_rows(table: Table, known: Layouts) -> "pd.Series[str]":
    """`site` names a database of one hospital, also in a table that was saved again or pooled."""
    stated = named((table.metadata and table.metadata.database) or "", known)
    usual = stated.database if stated else _UNKNOWN
    if not (table.find("site") and table.find("stay_id")):
        return pd.Series(usual, pd.RangeIndex(len(table)))
    sites = table.text("site")
    found = {
        site: each.database for site in sites.dropna().unique() if (each := named(site, known))
    }
    return sites.map(found).astype("object").fillna(usual)


def _periods(table: Table) -> "pd.Series[str]":
    if not table.find("period"):
        raise CohortwiseError(
            f"{table.name} has no column period, which tells the stays that are in both databases. "
            "Give the table as extract wrote it."
        )
    return table.text("period")
