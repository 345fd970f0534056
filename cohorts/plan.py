"""Puts the definitions that an extraction needs in an order in which they can run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from string import Template

from sqlglot import exp

from cohortwise.cohorts import assembly
from cohortwise.cohorts.assembly import CRITERIA, KNOWN_MINUTE
from cohortwise.cohorts.binding import Binder, redirect
from cohortwise.cohorts.catalog import Catalog
from cohortwise.cohorts.constructs import require_portable
from cohortwise.cohorts.definition import Definition, outside_tables
from cohortwise.cohorts.dictionary import Entry, describe
from cohortwise.cohorts.settings import Parameter, Window, parse_parameters
from cohortwise.common.errors import CohortwiseError, did_you_mean
from cohortwise.common.layouts import layout

FEATURES = "feature_table"
FAULTS = "faults"
MEMBERS = "members"

# These exist only once the cohort is chosen, or belong to the runner.
_BUILT = (MEMBERS, "known_members", "windows")
_RESERVED = (*_BUILT, CRITERIA, FEATURES, FAULTS, "attrition")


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
    criteria: dict[str, str]
    """The cohort's criteria in order, with their descriptions."""
    dictionaries: dict[Window, list[Entry]]

    def leading_to(self, *names: str) -> list[Step]:
        wanted = set(names)
        for step in reversed(self.steps.values()):
            if step.name in wanted:
                wanted.update(step.reads)
        return [step for step in self.steps.values() if step.name in wanted]

    def following(self, *names: str) -> list[Step]:
        """The steps that read these, directly or not."""
        reached, found = set(names), []
        for step in self.steps.values():
            if not reached.isdisjoint(step.reads):
                reached.add(step.name)
                found.append(step)
        return found


def make_plan(
    catalog: Catalog,
    windows: Sequence[Window],
    settings: Mapping[str, Parameter],
    *,
    as_published: bool,
) -> Plan:
    settings = {name.strip().lower().replace("-", "_"): value for name, value in settings.items()}
    parameters = parse_parameters(settings) | {"as_published": as_published}
    for definition in catalog.own():
        require_portable(definition, catalog.functions)
        if definition is not catalog.cohort and definition.name in _RESERVED:
            raise CohortwiseError(f"{definition.file}: that name is taken. Rename the file.")
    binder = Binder(catalog, parameters)
    planner = _Planner(catalog, binder)
    criteria = _criteria(catalog.cohort, parameters)
    planner.add_cohort(list(criteria), windows)
    for definition in catalog.within("outcomes", "features", "scores", "outputs"):
        planner.add(definition.name)

    described = {
        whole_stay: describe(catalog, binder, parameters, whole_stay=whole_stay)
        for whole_stay in {window.hours is None for window in windows}
    }
    parts = next(iter(described.values()))
    planner.add_built(FEATURES, assembly.feature_table(parts))
    planner.add_built("attrition", assembly.attrition(list(criteria)))
    checks = [assembly.repeated_stay(part.name, part.columns) for part in parts if not part.bundled]
    checks += [assembly.repeated_stay(CRITERIA, ["stay_id"]), assembly.unknown_stay()]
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
        parameters={k: v for k, v in sorted(binder.used.items()) if k != "as_published"},
        steps=planner.steps,
        outputs=(FEATURES, "attrition", FAULTS, "coverage", "hourly_fluids"),
        criteria=criteria,
        dictionaries={
            window: [entry for part in described[window.hours is None].values() for entry in part]
            for window in windows
        },
    )


def _criteria(cohort: Definition, parameters: Mapping[str, Parameter]) -> dict[str, str]:
    if "stay_id" not in cohort.columns:
        raise cohort.mistake(
            "the SELECT must give the column stay_id, then one for each criterion."
        )
    criteria = {}
    for column in cohort.query.selects:
        name = column.output_name
        if name in ("", "*") or name in criteria:
            raise cohort.mistake("each criterion needs a name of its own. Give it with AS.", column)
        if name not in ("stay_id", KNOWN_MINUTE):
            note = Template(cohort.note(column)).safe_substitute(parameters)
            criteria[name] = note or name.replace("_", " ").capitalize()
    return criteria


class _Planner:
    def __init__(self, catalog: Catalog, binder: Binder) -> None:
        self._catalog = catalog
        self._binder = binder
        self._raw_tables = layout(catalog.database).tables
        self._added: dict[tuple[str, bool], str] = {}
        self._path: list[Definition] = []
        self.steps: dict[str, Step] = {}

    def add_cohort(self, criteria: Sequence[str], windows: Sequence[Window]) -> None:
        cohort = self._catalog.cohort
        targets = self._add_reads(cohort, for_everyone=True)
        self._add_bound(CRITERIA, cohort, targets)
        self.add_built("windows", assembly.windows(windows))
        self.add_built(MEMBERS, assembly.members(criteria))
        as_known = {
            window: redirect(self._binder.bind(cohort), self._cut(targets, window))
            for window in windows
        }
        self.add_built("known_members", assembly.known_members(as_known, criteria))
        # It repeats the cohort's query, whose mistakes must first show in the step that has a file.
        repeat = self.steps["known_members"]
        self.steps[repeat.name] = replace(repeat, reads=(*repeat.reads, CRITERIA))

    def add_built(self, name: str, query: exp.Query) -> None:
        reads = tuple(dict.fromkeys(table.name for table in outside_tables(query)))
        for read in reads:
            if read not in self.steps:
                self.add(read)
        self.steps[name] = Step(name, query, reads, None)

    def add(self, name: str, *, for_everyone: bool = False) -> str:
        """Add a relation after all that it reads, and give the name of its step.

        Charts are read only for the cohort's stays. A cohort that itself reads them therefore gets
        its own copies of those steps, which cover everyone.
        """
        if name in self._raw_tables:
            return name
        if for_everyone and name == "followed":
            return self.add("everyone")
        if name in _BUILT and for_everyone:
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
        if (name, for_everyone) not in self._added:
            definition = self._find(name)
            targets = self._add_reads(definition, for_everyone=for_everyone)
            is_copy = any(read != target for read, target in targets.items())
            step = f"{name}_for_everyone" if is_copy else name
            if step not in self.steps:
                self._add_bound(step, definition, targets)
            self._added[name, for_everyone] = step
        return self._added[name, for_everyone]

    def _add_reads(self, definition: Definition, *, for_everyone: bool) -> dict[str, str]:
        if definition in self._path:
            circle = " reads ".join(each.name for each in [*self._path, definition])
            raise self._path[-1].mistake(f"{circle}. Break the circle, or rename the file.")
        self._path.append(definition)
        targets = {name: self.add(name, for_everyone=for_everyone) for name in definition.reads}
        self._path.pop()
        return targets

    def _find(self, name: str) -> Definition:
        if name in self._catalog.definitions:
            return self._catalog.definitions[name]
        reader = self._path[-1]
        choices = [*self._catalog.definitions, *self._catalog.code_lists, *self._raw_tables]
        raise reader.mistake(
            f"there is no table {name} among the definitions, or in "
            f"{layout(self._catalog.database).title}.{did_you_mean(name, choices)}",
            reader.mention(name),
        )

    def _cut(self, targets: Mapping[str, str], window: Window) -> dict[str, str | exp.Query]:
        """What the cohort reads, as it stood when the window ended."""
        cohort, cut = self._catalog.cohort, dict[str, str | exp.Query](targets)
        if window.minutes is None:
            return cut
        for name, target in targets.items():
            definition = self._catalog.definitions.get(name)
            if name == "stays":
                known_stays = self._catalog.definitions["known_stays"]
                cut[name] = self._binder.bind(known_stays, minute=window.minutes)
            elif definition and KNOWN_MINUTE in definition.columns:
                cut[name] = assembly.cut_at(target, definition.columns, window.minutes)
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
