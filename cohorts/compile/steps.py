"""Turns definitions into steps, each after all that it reads.

Sources read charts for the stays and times in `chart_periods`, as far as the windows reach. A
cohort needs them for every stay, and an outcome to the admission's end. So each of those is a
scope, with periods of its own and its own copy of every step that depends on them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

from sqlglot import exp

from cohortwise.cohorts.compile import assembly, population
from cohortwise.cohorts.compile.binding import Binder, redirect
from cohortwise.cohorts.compile.catalog import Catalog
from cohortwise.cohorts.compile.contract import all_columns, contract
from cohortwise.cohorts.compile.definition import Definition, outside_tables
from cohortwise.cohorts.compile.population import APART, CRITERIA, INDEX_MINUTE, KNOWN_MINUTE
from cohortwise.cohorts.compile.vocabulary import charted, names_of, with_inputs
from cohortwise.common.errors import did_you_mean
from cohortwise.common.windows import Window

MEMBERS = "members"
CHART_PERIODS, OUTCOME_PERIODS, _COHORT_PERIODS = (
    "chart_periods",
    "outcome_periods",
    "cohort_periods",
)
# A cohort's step of this name lists the only stays whose charts the rest of it reads.
CHARTS_NEEDED, _SCREENED_PERIODS = "charts_needed", "screened_periods"
_COHORT_SCOPES = (_COHORT_PERIODS, _SCREENED_PERIODS)
# These exist only once the cohort is chosen.
BUILT = (MEMBERS, "cohort_stays", "time_zeros", "known_members", "windows", CHARTS_NEEDED)

_ITEMS = "measure_items"


@dataclass(frozen=True)
class Step:
    name: str
    query: exp.Query
    reads: tuple[str, ...]
    definition: Definition | None
    """None for a code list, and for a query that the runner built."""


class Planner:
    def __init__(self, catalog: Catalog, binder: Binder) -> None:
        self._catalog = catalog
        self._binder = binder
        self._raw_tables = catalog.layout.tables
        self._added: dict[tuple[str, str | None], str] = {}
        self._path: list[Definition] = []
        self._replacing = [(n, d) for d in catalog.within("concepts") for n in d.listed("replaces")]
        self.steps: dict[str, Step] = {}

    def add_cohort(self, criteria: Sequence[str], windows: Sequence[Window]) -> list[exp.Select]:
        """Gives the queries that have a row if the cohort is faulty."""
        cohort = self._catalog.cohort
        population.require_time_zero_for_all(cohort)
        targets = self._add_reads(cohort, self._add_screening(cohort))
        if (measures := self._measures(cohort)) is not None:
            self._narrow(with_inputs(self._catalog.code_lists, measures))
        overlap = self._catalog.layout.overlap if APART in criteria else None

        def reading(relations: Mapping[str, str | exp.Query]) -> exp.Query:
            own = redirect(query.copy(), relations)
            return population.apart_from(own, overlap.periods) if overlap else own

        query = self._binder.bind(cohort)
        reads = dict.fromkeys([*targets.values(), *([self.add("stays")] if overlap else ())])
        self.steps[CRITERIA] = Step(CRITERIA, reading(targets), tuple(reads), cohort)
        self.add_built("windows", assembly.windows(windows))
        # The later steps repeat the cohort's query, and read this. So its mistakes show in its own.
        self.add_built("time_zeros", population.time_zeros(cohort))
        self.add_built("cohort_stays", population.cohort_stays(criteria))
        possible = {
            window: [
                reading(self._cut(targets, window.minutes, future))
                for future in population.futures(query)
            ]
            for window in windows
        }
        self.add_built("criteria_as_known", population.as_known(possible, criteria))
        self.add_built("known_members", population.known_members(criteria))
        self.add_built(MEMBERS, exp.select("stay_id").distinct().from_("population"))
        checks = [assembly.repeated_stay(CRITERIA, ["stay_id"]), population.unknown_stay()]
        if INDEX_MINUTE not in cohort.columns:
            return checks
        cut = self._cut(targets, population.JUST_BEFORE, population.futures(query)[-1])
        hindsight = population.with_hindsight(reading(cut), criteria)
        return [
            *checks,
            population.without_time_zero(criteria),
            *[hindsight] * (not cohort.bundled),
        ]

    def add_built(self, name: str, query: exp.Query) -> None:
        reads = tuple(dict.fromkeys(table.name for table in outside_tables(query)))
        for read in reads:
            if read not in self.steps:
                self.add(read)
        self.steps[name] = Step(name, query, reads, None)

    def add(self, name: str, scope: str | None = None) -> str:
        """Add a relation after all that it reads, and give the name of its step.

        `scope` names the relation that takes the place of `chart_periods`.
        """
        if name in self._raw_tables:
            return name
        if scope and name == CHART_PERIODS:
            return self.add(scope)
        if name in BUILT and scope in _COHORT_SCOPES:
            read = self._path[1].name if len(self._path) > 1 else name
            raise self._catalog.cohort.mistake(
                f"a cohort may not read {read}, which is worked out for the cohort's stays. Read "
                "stays, conditions, procedures, creatinines, medications, readings or doses.",
                self._catalog.cohort.mention(read),
            )
        if name in self._catalog.code_lists and name not in self.steps:
            self.steps[name] = Step(name, self._catalog.code_lists[name].select(), (), None)
        if name in BUILT or name in self._catalog.code_lists:
            return name
        definition, folder = self._find(name), self._catalog.folders[name]
        if scope not in _COHORT_SCOPES and folder in ("outcomes", "windows", "features", "scores"):
            scope = OUTCOME_PERIODS if folder == "outcomes" else None
        if (name, scope) not in self._added:
            targets = self._add_reads(definition, scope)
            substitutes = self._substitutes(definition)
            is_copy = folder != "outcomes" and any(
                substitutes.get(a, a) != b for a, b in targets.items()
            )
            step = f"{name}_for_{scope}" if is_copy else name
            if step not in self.steps:
                self._add_bound(step, definition, targets)
            self._added[name, scope] = step
        return self._added[name, scope]

    def _add_screening(self, cohort: Definition) -> str:
        """Add the cohort's cheap criteria, if it has a step for them, and give the rest's scope."""
        query = population.screening(cohort, self._binder.bind(cohort), CHARTS_NEEDED)
        if query is None:
            return _COHORT_PERIODS
        reads = [table.name for table in outside_tables(query)]
        targets = self._add_reads(cohort, _COHORT_PERIODS, reads)
        self.steps[CHARTS_NEEDED] = Step(
            CHARTS_NEEDED, redirect(query, targets), tuple(targets.values()), cohort
        )
        # What was worked out for every stay serves the screened ones too.
        substitutes = self._substitutes(cohort)
        self._added |= {(substitutes.get(n, n), _SCREENED_PERIODS): s for n, s in targets.items()}
        return _SCREENED_PERIODS

    def _add_reads(
        self, definition: Definition, scope: str | None, reads: Sequence[str] | None = None
    ) -> dict[str, str]:
        if definition in self._path:
            circle = " reads ".join(each.name for each in [*self._path, definition])
            raise self._path[-1].mistake(f"{circle}. Break the circle, or rename the file.")
        self._path.append(definition)
        substitutes = self._substitutes(definition)
        reads = definition.reads if reads is None else reads
        targets = {name: self.add(substitutes.get(name, name), scope) for name in reads}
        self._path.pop()
        return targets

    def _substitutes(self, reader: Definition) -> dict[str, str]:
        """The relations that a query needs in place of others, as their headers say."""
        lists, found = self._catalog.code_lists, {}
        named = self._named(reader)
        for replaced, each in self._replacing:
            extended = (lists[name].added for name in each.listed("once rows are added to"))
            kinds = each.listed("in a query that names a charted")
            is_wanted = any(extended) or (named and any(named & charted(lists, k) for k in kinds))
            is_chosen = each.listed("only with") and self._binder.applies(each)
            if (is_wanted or is_chosen) and each is not reader:
                found[replaced] = each.name
        return found

    def _named(self, definition: Definition) -> set[str]:
        """The texts in a user's query."""
        literals = () if definition.bundled else self._binder.bind(definition).find_all(exp.Literal)
        return {literal.name for literal in literals}

    def _narrow(self, measures: Sequence[str]) -> None:
        """Have the copies that the cohort reads look for these measures alone."""
        wanted = exp.column("measure").isin(*measures) if measures else exp.false()
        items = exp.select("*").from_(_ITEMS).where(wanted)
        for step in self.steps.values():
            if step.name.endswith(_COHORT_SCOPES):
                redirect(step.query, {_ITEMS: items})

    def _measures(self, definition: Definition) -> set[str] | None:
        """The measures that a query needs, if the headers on its way name them all."""
        is_cohort = definition is self._catalog.cohort
        if not is_cohort and self._catalog.folders[definition.name] == "sources":
            supplied = contract().get(definition.name)
            return None if supplied is None or "measure" in supplied.columns else set()
        listed = definition.listed("reads only the measures")
        known = names_of(self._catalog.code_lists, "measure")
        for name in (name for name in listed if name not in known):
            raise definition.mistake(f"no measure is called {name}.{did_you_mean(name, known)}")
        reads = map(self._catalog.definitions.get, definition.reads)
        found = [self._measures(read) for read in reads if read]
        if None in found and not listed:
            return None
        return self._named(definition).union(listed, *filter(None, found))

    def _find(self, name: str) -> Definition:
        if name in self._catalog.definitions:
            return self._catalog.definitions[name]
        reader = self._path[-1]
        choices = [*self._catalog.definitions, *self._catalog.code_lists, *self._raw_tables]
        raise reader.mistake(
            f"there is no table {name} among the definitions, or in "
            f"{self._catalog.layout.title}.{did_you_mean(name, choices)}",
            reader.mention(name),
        )

    def _cut(
        self, targets: Mapping[str, str], minutes: float | None, future: population.Future
    ) -> dict[str, str | exp.Query]:
        """What the cohort reads, as it stood some minutes after time zero."""
        cohort, cut = self._catalog.cohort, dict[str, str | exp.Query](targets)
        if minutes is None:
            return cut
        for name, target in targets.items():
            definition = self._catalog.definitions.get(name)
            if name == "stays":
                known_stays = self._catalog.definitions["known_stays"]
                cut[name] = self._binder.bind(known_stays, minute=minutes, **asdict(future))
            elif definition and KNOWN_MINUTE in definition.columns:
                cut[name] = population.cut_at(target, all_columns(definition), minutes)
            elif name not in self._catalog.code_lists and KNOWN_MINUTE not in cohort.columns:
                raise cohort.mistake(
                    f"{name} does not say when its rows were known, so at_risk could rest on the "
                    f"future. Add a column {KNOWN_MINUTE}: the minutes from ICU admission at which "
                    "the stay was known to qualify (0 if on arrival).",
                    cohort.mention(name),
                )
        return cut

    def _add_bound(self, name: str, definition: Definition, targets: Mapping[str, str]) -> None:
        query = redirect(self._binder.bind(definition), targets)
        self.steps[name] = Step(name, query, tuple(dict.fromkeys(targets.values())), definition)
