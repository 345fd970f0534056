"""Who is in the cohort, and who could be at the end of each window, as syntax trees.

The cohort's query is run again on what was known then. A criterion about the length or the end of a
stay cannot be decided yet, so it is tried on several possible futures, and holds if it does in any.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlglot import exp

from cohortwise.cohorts.compile.assembly import union_all
from cohortwise.cohorts.compile.definition import DIALECT, Definition
from cohortwise.common.windows import Window

CRITERIA = "criteria"
INDEX_MINUTE = "index_minute"
KNOWN_MINUTE = "known_minute"
HINDSIGHT = "hindsight"
APART = "in_no_other_database"
JUST_BEFORE = -0.5  # minutes from time zero

_LENGTHS = frozenset(["icu_minutes", "hospital_minutes"])
_DEATHS = frozenset(["death_minute", "hospital_death"])
_NEVER = 1e9
_WITHDRAWN = 0.05  # of the stays
_DOUBLINGS = [180 * 2**power for power in range(10)]  # 3 h to 64 days


@dataclass(frozen=True)
class Future:
    more_minutes: float
    dies: bool


def futures(query: exp.Query) -> list[Future]:
    """The two extremes settle any one bound. Only a range needs the lengths between them."""
    named = {column.name for column in query.find_all(exp.Column)}
    if named.isdisjoint(_LENGTHS | _DEATHS):
        return [Future(0, dies=False)]
    has_range = query.find(exp.Between) or (
        query.find(exp.LT, exp.LTE) and query.find(exp.GT, exp.GTE)
    )
    ends = [False] if named.isdisjoint(_DEATHS) else [False, True]
    lengths = [0, *(_DOUBLINGS if has_range else ()), _NEVER]
    return [Future(minutes, dies) for minutes in lengths for dies in ends]


def require_time_zero_for_all(cohort: Definition) -> None:
    """A stay that a filter on its future drops has no time zero, so it could never be at risk."""
    if INDEX_MINUTE in cohort.columns:
        _refuse_future_filters(cohort, cohort.query, f"a cohort that gives {INDEX_MINUTE}")


def screening(cohort: Definition, query: exp.Query, step: str) -> exp.Select | None:
    """The stays that one step of the cohort's bound `query` lists, if it has that step."""
    names = [each.alias for each in query.ctes]
    if step not in names:
        return None
    select = exp.select("stay_id").from_(step)
    select.set("with_", exp.With(expressions=query.ctes[: names.index(step) + 1]))
    _refuse_future_filters(cohort, select, step)
    return select


def _refuse_future_filters(cohort: Definition, query: exp.Query, what: str) -> None:
    for clause in query.find_all(exp.Where, exp.Qualify, exp.Having):
        for column in clause.find_all(exp.Column):
            if column.name in _LENGTHS | _DEATHS and not isinstance(clause.parent, exp.Filter):
                raise cohort.mistake(
                    f"{column.name} is not known at time zero, so {what} may not filter on it. "
                    "Make that test a column of its own.",
                    column,
                )


def apart_from(query: exp.Query, periods: Sequence[str]) -> exp.Select:
    """The cohort's query, with the further criterion that a stay is of none of these periods."""
    columns = (exp.column(name, "cohort", quoted=True) for name in query.named_selects)
    is_apart = exp.column("period", "stays").isin(*periods).not_()
    select = exp.select(*columns, is_apart.as_(APART))
    select.from_(query.subquery("cohort", copy=False), copy=False)
    return select.join("stays", on="cohort.stay_id = stays.stay_id", join_type="left", copy=False)


def cohort_stays(criteria: Sequence[str]) -> exp.Select:
    in_stay = "stay_id IN (SELECT stay_id FROM time_zeros WHERE in_stay)"
    return exp.select("stay_id").distinct().from_(CRITERIA).where(_all(criteria), in_stay)


def time_zeros(cohort: Definition) -> exp.Select:
    """A time zero after the stay has ended is not `in_stay`: it belongs to a later one, if any."""
    given = (
        f"greatest(min({CRITERIA}.{INDEX_MINUTE}), 0)" if INDEX_MINUTE in cohort.columns else "0"
    )
    select = exp.select(
        "stays.stay_id",
        f"CAST({given} AS DOUBLE) AS {INDEX_MINUTE}",
        f"{given} = 0 OR coalesce({given} < min(stays.icu_minutes), TRUE) AS in_stay",
    )
    joined = select.from_("stays").join(CRITERIA, using=["stay_id"], join_type="left")
    # A repeated stay is refused later, and must not multiply here.
    return joined.group_by("stays.stay_id")


def without_time_zero(criteria: Sequence[str]) -> exp.Select:
    """Has a row if a stay of the cohort has no time zero."""
    select = exp.select(exp.convert(INDEX_MINUTE).as_("relation")).distinct().from_(CRITERIA)
    return select.where(_all(criteria)).where(f"{INDEX_MINUTE} IS NULL")


def with_hindsight(before: exp.Query, criteria: Sequence[str]) -> exp.Select:
    """Has a row if time zero rests on what came later, as that of a highest or last value does.

    `before` is the cohort's query on what was known just before each time zero. It should not yet
    have chosen an earlier one. A few stays may, where a result was later withdrawn.
    """
    chosen = _wrapped(before).where(_all(criteria)).sql(DIALECT)
    return exp.maybe_parse(
        f"""SELECT '{HINDSIGHT}' AS relation
        FROM cohort_stays
        INNER JOIN time_zeros AS zeros USING (stay_id)
        LEFT JOIN ({chosen}) AS chosen USING (stay_id)
        WHERE zeros.{INDEX_MINUTE} > 0
        HAVING count(*) FILTER (
            WHERE chosen.{INDEX_MINUTE} < zeros.{INDEX_MINUTE} + {JUST_BEFORE}
        ) > {_WITHDRAWN} * count(*)""",
        into=exp.Select,
        dialect=DIALECT,
    )


def cut_at(relation: str, columns: Sequence[str], minutes: float) -> exp.Select:
    """A timed relation as it stood some minutes after time zero.

    Later rows are gone, spells end there, and nothing has been replaced since.
    """
    limit = exp.column(INDEX_MINUTE, "time_zeros") + exp.convert(minutes)

    def cut(name: str) -> exp.Expr:
        column = exp.column(name, relation)
        if name == "end_minute":
            return exp.func("least", column, limit).as_(name)
        if name == "replaced_minute":
            return exp.case().when(column <= limit, column).as_(name)
        return column

    select = exp.select(*map(cut, columns)).from_(relation).join("time_zeros", using=["stay_id"])
    return select.where(exp.column(KNOWN_MINUTE, relation) <= limit)


def as_known(cohorts: Mapping[Window, Sequence[exp.Query]], criteria: Sequence[str]) -> exp.Query:
    """Which criteria each listed stay could meet, given the cohort's query in each future."""
    selects = []
    for window, queries in cohorts.items():
        given, zero = queries[0].named_selects, f"time_zeros.{INDEX_MINUTE}"
        in_time = ["TRUE"]
        if INDEX_MINUTE in given:
            index = f"possible.{INDEX_MINUTE}"
            in_time.append(f"bool_and({index} IS NOT NULL AND greatest({index}, 0) = {zero})")
        if KNOWN_MINUTE in given and window.minutes is not None:
            in_time.append(f"bool_or(possible.{KNOWN_MINUTE} <= {zero} + {window.minutes!r})")
        met = [exp.func("bool_or", exp.column(c, "possible")).as_(c) for c in criteria]
        possible = union_all([_wrapped(query) for query in queries])
        select = exp.select("possible.stay_id", exp.convert(window.name).as_("window_name"), *met)
        select.from_(possible.subquery("possible", copy=False), copy=False)
        select.join("time_zeros", using=["stay_id"], copy=False)
        selects.append(select.group_by("possible.stay_id", copy=False).having(*in_time, copy=False))
    return union_all(selects)


def known_members(criteria: Sequence[str]) -> exp.Select:
    """Those who could qualify when each window ended.

    A patient's earlier stays were cut at their own windows too, though by now they are over. So a
    stay that fails in the end is left out if it passed only while an earlier one was not yet known.
    """
    pairs = [("known.stay_id IS NOT NULL", f"{CRITERIA}.stay_id IS NOT NULL")]
    pairs += [
        (f"{exp.column(c, 'known').sql()} IS TRUE", f"{exp.column(c, CRITERIA).sql()} IS TRUE")
        for c in criteria
    ]
    passes = " AND ".join(
        f"{known} AND ({final} OR NOT bool_or({final} AND NOT {known}) OVER so_far)"
        for known, final in pairs
    )
    return exp.maybe_parse(
        f"""SELECT stay_id, window_name FROM (
            SELECT stays.stay_id, windows.window_name, {passes} AS passes
            FROM stays
            CROSS JOIN windows
            LEFT JOIN {CRITERIA} ON stays.stay_id = {CRITERIA}.stay_id
            LEFT JOIN criteria_as_known AS known
                ON stays.stay_id = known.stay_id AND windows.window_name = known.window_name
            WINDOW so_far AS (
                PARTITION BY stays.patient_id, windows.window_name ORDER BY stays.stay_order
            )
        ) AS judged WHERE passes""",
        into=exp.Select,
        dialect=DIALECT,
    )


def attrition(criteria: Sequence[str]) -> exp.Query:
    """The stays and patients that each step removes. Step 0 is the query's own listing, and the
    last is that time zero falls in the stay.

    Those that no step removes have none. The rows with a window leave in the stays then at risk.
    """
    step = exp.case().when(f"{CRITERIA}.stay_id IS NULL", "0")
    for position, name in enumerate(criteria, start=1):
        step.when(exp.column(name, CRITERIA).is_(exp.true()).not_(), str(position), copy=False)
    step.when("NOT time_zeros.in_stay", str(len(criteria) + 1), copy=False)
    return exp.maybe_parse(
        f"""WITH lost AS (
            SELECT stays.stay_id, stays.patient_id, {step.sql(DIALECT)} AS step
            FROM stays
            INNER JOIN time_zeros ON stays.stay_id = time_zeros.stay_id
            LEFT JOIN {CRITERIA} ON stays.stay_id = {CRITERIA}.stay_id
        )
        SELECT window_name, step, count(*) AS stays, count(DISTINCT patient_id) AS patients
        FROM (
            SELECT CAST(NULL AS TEXT) AS window_name, step, patient_id FROM lost
            UNION ALL
            SELECT window_name, CASE WHEN in_cohort IS NULL THEN step END, patient_id
            FROM lost CROSS JOIN windows LEFT JOIN population USING (stay_id, window_name)
        ) AS counted
        GROUP BY window_name, step""",
        into=exp.Select,
        dialect=DIALECT,
    )


def unknown_stay() -> exp.Select:
    """Has a row if the cohort gives an id that is no stay's."""
    select = exp.select(exp.convert("stays").as_("relation")).distinct().from_(CRITERIA)
    joined = select.join("stays", using=["stay_id"], join_type="left")
    return joined.where("stays.stay_id IS NULL")


def _wrapped(query: exp.Query) -> exp.Select:
    """A query with a WITH of its own cannot stand in a UNION."""
    return exp.select("*").from_(query.subquery("cohort", copy=False), copy=False)


def _all(criteria: Sequence[str]) -> exp.Expr:
    return exp.and_(*map(exp.column, criteria)) if criteria else exp.true()
