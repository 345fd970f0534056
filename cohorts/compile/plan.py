"""Puts the definitions that an extraction needs in an order in which they can run."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from string import Template

from sqlglot import exp

from cohortwise.cohorts.compile import assembly, population
from cohortwise.cohorts.compile.binding import Binder, redirect
from cohortwise.cohorts.compile.catalog import Catalog
from cohortwise.cohorts.compile.code_spelling import folded
from cohortwise.cohorts.compile.constructs import require_portable
from cohortwise.cohorts.compile.definition import Definition, outside_tables
from cohortwise.cohorts.compile.dictionary import Entry, describe
from cohortwise.cohorts.compile.parameters import Parameter, parse_parameters
from cohortwise.cohorts.compile.population import CRITERIA, INDEX_MINUTE, KNOWN_MINUTE
from cohortwise.cohorts.compile.vocabulary import charted, in_one_icd_version
from cohortwise.common.errors import CohortwiseError, did_you_mean
from cohortwise.common.windows import Window

FEATURES = "feature_table"
FAULTS = "faults"
MEMBERS = "members"
OWN_ITEMS = "own_items"
OWN_MATCHES = "own_matches"

# These exist only once the cohort is chosen, or belong to the runner.
_BUILT = (MEMBERS, "cohort_stays", "time_zeros", "known_members", "windows")
_RESERVED = (*_BUILT, "attrition", CRITERIA, "criteria_as_known", FEATURES, FAULTS)

# Charts are read for the stays in `chart_periods`, as far as their windows reach. A cohort needs them
# for everyone, and an outcome to the admission's end, so each gets its own copies of those steps.
_COHORT, _OUTCOMES = "cohort_periods", "outcome_periods"
_WINDOWED_FOLDERS = ("windows", "features", "scores")


@dataclass(frozen=True)
class Step:
    name: str
    query: exp.Query
    reads: tuple[str, ...]
    definition: Definition | None
    """None for a code list, and for a query that the runner built."""


@dataclass(frozen=True)
class Plan:
    catalog: Catalog
    windows: Sequence[Window]
    as_published: bool
    parameters: dict[str, Parameter]
    """Those that the SQL uses."""
    steps: dict[str, Step]
    outputs: tuple[str, ...]
    tables: Sequence[str]
    """The outputs that are written beside the feature tables, each under its name."""
    criteria: dict[str, str]
    """The cohort's criteria in order, with their descriptions."""
    time_zero: str
    """What the cohort's `index_minute` stands for, in words."""
    dictionaries: dict[Window, list[Entry]]
    notes: list[str]
    """What the user should know about their own definitions."""

    def leading_to(self, *names: str) -> list[Step]:
        wanted = set(names)
        for step in reversed(self.steps.values()):
            if step.name in wanted:
                wanted.update(step.reads)
        return [step for step in self.steps.values() if step.name in wanted]

    def following(self, *names: str) -> list[Step]:
        """The steps that read these, directly or not."""
        return _following(self.steps.values(), names)


def make_plan(
    catalog: Catalog,
    windows: Sequence[Window],
    settings: Mapping[str, Parameter],
    *,
    as_published: bool,
    also: Sequence[str],
) -> Plan:
    settings = {name.strip().lower().replace("-", "_"): value for name, value in settings.items()}
    parameters = parse_parameters(settings, as_published=as_published)
    for definition in catalog.own():
        require_portable(definition, catalog.functions)
        if definition is not catalog.cohort and definition.name in _RESERVED:
            raise CohortwiseError(f"{definition.file}: that name is taken. Rename the file.")
    binder = Binder(catalog, parameters)
    planner = _Planner(catalog, binder)
    criteria = _criteria(catalog.cohort, parameters)
    checks = planner.add_cohort(list(criteria), windows)
    lists = catalog.code_lists
    tables = _tables(catalog, [*catalog.cohort.listed("also"), *also])
    outputs = ["coverage", *tables]
    outputs += [OWN_ITEMS] * bool(lists["listed_items"].added)
    outputs += [OWN_MATCHES] * any(each.added for each in lists.values())
    for name in (*(d.name for d in catalog.within("outcomes", "features", "scores")), *outputs):
        planner.add(name)
    _require_outcomes_apart_from_windows(catalog, planner.steps)

    described = {
        whole_stay: describe(catalog, binder, parameters, whole_stay=whole_stay)
        for whole_stay in {window.hours is None for window in windows}
    }
    entries = next(iter(described.values()))
    planner.add_built(FEATURES, assembly.feature_table(entries))
    planner.add_built("attrition", population.attrition(list(criteria)))
    checks += [assembly.repeated_stay(own.name, own.columns) for own in entries if not own.bundled]
    planner.add_built(FAULTS, assembly.union_all(checks))

    for name in settings.keys() - binder.used.keys():
        usable = sorted(binder.used.keys() - {"as_published"})
        raise CohortwiseError(
            f"No SQL of this extraction uses a parameter {name}. "
            f"It uses: {', '.join(usable)}.{did_you_mean(name, usable)}"
        )
    return Plan(
        catalog=catalog,
        windows=windows,
        as_published=as_published,
        parameters={
            name: value
            for name, value in sorted(binder.used.items())
            if name != "as_published" and value is not None
        },
        steps=planner.steps,
        outputs=(FEATURES, "attrition", FAULTS, *outputs),
        tables=tables,
        criteria=criteria,
        time_zero=_time_zero(catalog.cohort, parameters),
        dictionaries={
            window: [entry for own in described[window.hours is None].values() for entry in own]
            for window in windows
        },
        notes=list(_notes(catalog, binder, planner.steps, entries)),
    )


def _tables(catalog: Catalog, asked: Sequence[str]) -> list[str]:
    names = [table.name for table in catalog.within("tables")]
    for name in (name for name in asked if folded(name) not in names):
        raise CohortwiseError(
            f"No further table is called {name}. Choose {', '.join(names)}, or put your own in "
            f"tables/ of the folder given to --definitions.{did_you_mean(name, names)}"
        )
    return [name for name in names if name in map(folded, asked)]


def _following(steps: Iterable[Step], names: Iterable[str]) -> list[Step]:
    reached, found = set(names), []
    for step in steps:
        if not reached.isdisjoint(step.reads):
            reached.add(step.name)
            found.append(step)
    return found


def _require_outcomes_apart_from_windows(catalog: Catalog, steps: Mapping[str, Step]) -> None:
    """Which stays have a row depends on the windows, but no stay's outcome may."""
    others = (step for step in steps.values() if step.name != MEMBERS)
    windowed = {step.name for step in _following(others, ["windows"])}
    for outcome in catalog.within("outcomes"):
        if outcome.name in windowed and "window_name" not in outcome.columns:
            read = next(
                name for name in steps[outcome.name].reads if name in {"windows", *windowed}
            )
            raise outcome.mistake(
                f"{read} differs from window to window, so this outcome would depend on which "
                "windows are asked for. Give a column window_name too, or read a relation of the "
                "whole admission, such as readings.",
                outcome.mention(read),
            )


def _notes(
    catalog: Catalog,
    binder: Binder,
    steps: Mapping[str, Step],
    entries: Mapping[Definition, Sequence[Entry]],
) -> Iterator[str]:
    used = {*steps, *(step.definition.name for step in steps.values() if step.definition)}
    for name, file in catalog.own_files.items():
        if name not in used:
            others = catalog.code_lists.keys() - {name} if name in catalog.code_lists else ()
            yield f"Nothing in this extraction reads {file}.{did_you_mean(name, others)}"
    yield from in_one_icd_version(catalog.code_lists, catalog.source_lists)
    own = {entry.column for owner in entries if not owner.bundled for entry in entries[owner]}
    for owner in entries if own else ():
        for _, name, term in binder.columns(owner) if owner.bundled else ():
            if name in own and not term.get("added_in"):
                yield f"Your column {name} takes the place of the bundled one."


def _time_zero(cohort: Definition, parameters: Mapping[str, Parameter | None]) -> str:
    notes = (cohort.note(c) for c in cohort.query.selects if c.output_name == INDEX_MINUTE)
    return Template(next(notes, "")).safe_substitute(parameters) or "The cohort's time zero"


def _criteria(cohort: Definition, parameters: Mapping[str, Parameter | None]) -> dict[str, str]:
    if "stay_id" not in cohort.columns:
        raise cohort.mistake(
            "the SELECT must give the column stay_id, then one for each criterion."
        )
    criteria = {}
    for column in cohort.query.selects:
        name = column.output_name
        if name in ("", "*") or name in criteria:
            raise cohort.mistake("each criterion needs a name of its own. Give it with AS.", column)
        if name not in ("stay_id", INDEX_MINUTE, KNOWN_MINUTE):
            note = Template(cohort.note(column)).safe_substitute(parameters)
            criteria[name] = note or name.replace("_", " ").capitalize()
    return criteria


class _Planner:
    def __init__(self, catalog: Catalog, binder: Binder) -> None:
        self._catalog = catalog
        self._binder = binder
        self._raw_tables = catalog.layout.tables
        self._added: dict[tuple[str, str | None], str] = {}
        self._path: list[Definition] = []
        self.steps: dict[str, Step] = {}

    def add_cohort(self, criteria: Sequence[str], windows: Sequence[Window]) -> list[exp.Select]:
        """Gives the queries that have a row if the cohort is faulty."""
        cohort = self._catalog.cohort
        population.require_time_zero_for_all(cohort)
        targets = self._add_reads(cohort, _COHORT)
        self._add_bound(CRITERIA, cohort, targets)
        self.add_built("windows", assembly.windows(windows))
        # The later steps repeat the cohort's query, and read this. So its mistakes show in its own.
        self.add_built("time_zeros", population.time_zeros(cohort))
        self.add_built("cohort_stays", population.cohort_stays(criteria))
        query = self._binder.bind(cohort)
        possible = {
            window: [
                redirect(query.copy(), self._cut(targets, window.minutes, future))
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
        hindsight = population.with_hindsight(redirect(query, cut), criteria)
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
        if scope and name == "chart_periods":
            return self.add(scope)
        if name in _BUILT and scope == _COHORT:
            read = self._path[1].name if len(self._path) > 1 else name
            raise self._catalog.cohort.mistake(
                f"a cohort may not read {read}, which is worked out for the cohort's stays. Read "
                "stays, conditions, procedures, creatinines, medications, readings or doses.",
                self._catalog.cohort.mention(read),
            )
        if name in self._catalog.code_lists and name not in self.steps:
            self.steps[name] = Step(name, self._catalog.code_lists[name].select(), (), None)
        if name in _BUILT or name in self._catalog.code_lists:
            return name
        definition, folder = self._find(name), self._catalog.folders[name]
        if scope != _COHORT and folder in ("outcomes", *_WINDOWED_FOLDERS):
            scope = _OUTCOMES if folder == "outcomes" else None
        if (name, scope) not in self._added:
            targets = self._add_reads(definition, scope)
            fuller = self._fuller(definition)
            is_copy = folder != "outcomes" and any(
                fuller.get(a, a) != b for a, b in targets.items()
            )
            step = f"{name}_for_{scope}" if is_copy else name
            if step not in self.steps:
                self._add_bound(step, definition, targets)
            self._added[name, scope] = step
        return self._added[name, scope]

    def _add_reads(self, definition: Definition, scope: str | None) -> dict[str, str]:
        if definition in self._path:
            circle = " reads ".join(each.name for each in [*self._path, definition])
            raise self._path[-1].mistake(f"{circle}. Break the circle, or rename the file.")
        self._path.append(definition)
        fuller = self._fuller(definition)
        targets = {name: self.add(fuller.get(name, name), scope) for name in definition.reads}
        self._path.pop()
        return targets

    def _fuller(self, definition: Definition) -> dict[str, str]:
        """Relations that cost another pass over a large table, where a user's own needs them."""
        lists, fuller = self._catalog.code_lists, {}
        if lists["drugs"].added and definition.name != "own_drug_names":
            fuller["drug_names"] = "own_drug_names"
        if not definition.bundled:
            named = {
                literal.name for literal in self._binder.bind(definition).find_all(exp.Literal)
            }
            for kind in ("condition", "procedure"):
                if not named.isdisjoint(charted(lists, kind)):
                    fuller[f"{kind}s"] = f"charted_{kind}s"
        return fuller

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
                cut[name] = population.cut_at(target, definition.columns, minutes)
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
