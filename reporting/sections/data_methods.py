"""The part of the Methods that any analysis shares: sources, participants, outcome and timing.

What is said of a cohort and its columns comes from the table's metadata, and so from `sql/`.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from fnmatch import filter as matching

from cohortwise.common.conventions import COHORT_STAYS_ONLY
from cohortwise.modeling.data.dataset import Provenance, SetSummary
from cohortwise.reporting.document import Block, Paragraph
from cohortwise.reporting.inline import cite, see
from cohortwise.reporting.names import (
    Names,
    database_of,
    landmark_in_words,
    uncapitalised,
    window_in_words,
)
from cohortwise.reporting.sections.time_to_event import follow_up_in_words
from cohortwise.reporting.wording import listed

Methods = dict[str, list[str]]
"""The sentences under each heading. An empty one is passed over."""

SOURCES, PARTICIPANTS, OUTCOME, MEASUREMENTS = "Data", "Participants", "Outcome", "Measurements"


def data_methods(sets: Sequence[SetSummary], names: Names, columns: Collection[str]) -> Methods:
    """`columns` are all that the analysis uses. Nothing is said of how the others are defined."""
    origins = [each.provenance for each in sets]
    columns = [*columns, *filter(None, [origins[0].cohort])]
    real = [each for each in origins if not each.synthetic]
    made_up = [names.within(each.name) for each in sets if each.provenance.synthetic]
    followed = {
        f"In {database_of(each)}, patients were followed {each.follow_up}.": None
        for each in origins
        if each.follow_up
    }
    of_columns = {text for each in origins for text in each.column_caveats}
    return {
        SOURCES: [
            *_stated(real, "source", columns),
            f"The data for {listed(made_up)} were synthetic, and describe no real patient."
            * bool(made_up),
        ],
        PARTICIPANTS: [
            *_eligibility(sets),
            *_stated(origins, "cohort", columns),
            *caveats_of(sets, names, lambda text: text not in of_columns),
            *_risk(sets),
            *_other_exclusions(sets),
        ],
        OUTCOME: [
            f"The outcome was {names.outcome_in_sentence}.",
            *_stated(origins, "outcome", columns),
            *followed,
            *follow_up_in_words(names.follow_up),
        ],
        MEASUREMENTS: [
            *_window(origins[0]),
            *_stated(origins, "measurements", columns),
            *caveats_of(sets, names, lambda text: text in of_columns),
        ],
    }


def as_paragraphs(methods: Methods) -> list[Block]:
    texts = {heading: " ".join(filter(None, each)) for heading, each in methods.items()}
    return [Paragraph(text, f"{heading}.") for heading, text in texts.items() if text]


def is_described(sets: Sequence[SetSummary]) -> bool:
    """Whether every set came with its criteria and definitions."""
    return all(each.provenance.methods for each in sets)


def population_of(origin: Provenance) -> str | None:
    if origin.population or not origin.cohort:
        return origin.population
    return f"ICU patients in the “{origin.cohort}” cohort"


def _stated(origins: Iterable[Provenance], topic: str, columns: Collection[str]) -> list[str]:
    def applies(statement: Mapping[str, str]) -> bool:
        patterns = statement.get("columns", "*").split()
        return statement["topic"] == topic and any(matching(columns, each) for each in patterns)

    described = [each for each in origins if each.methods]
    whose: dict[tuple[str, str | None], list[str]] = {}
    for origin in described:
        for each in filter(applies, origin.methods):
            where = whose.setdefault((each["text"], each.get("reference")), [])
            where.append(database_of(origin) or "")
    databases = {database_of(each) or "" for each in described}
    shared: list[str] = []
    own: list[str] = []
    for (text, reference), where in whose.items():
        said = f"{text.removesuffix('.')}{cite(reference)}." if reference else text
        if set(where) == databases:
            shared.append(said)
        elif where[0] in text:
            own.append(said)
        else:
            own.append(f"In {listed(list(dict.fromkeys(where)))}, {uncapitalised(said)}")
    return [*shared, *own]


def _eligibility(sets: Sequence[SetSummary]) -> list[str]:
    origin, reasons = sets[0].provenance, _reasons(sets, "cohort")
    return [
        f"We studied {population_of(origin)}." * bool(origin.cohort),
        f"Stays were excluded for these reasons{see('Figure flow_1')}: {reasons}." * bool(reasons),
    ]


def _other_exclusions(sets: Sequence[SetSummary]) -> list[str]:
    rules, reasons = sets[0].provenance.restrictions, _reasons(sets, "analysis")
    return [
        f"The study was restricted to: {'; '.join(rule.name for rule in rules)}." * bool(rules),
        f"Reasons for exclusion from the analysis were: {reasons}." * bool(reasons),
    ]


def _reasons(sets: Sequence[SetSummary], stage: str) -> str:
    steps = (
        each.provenance.exclusion(s) for each in sets for cut in each.flow for s in cut.criteria
    )
    known = {why for each in sets for why in each.provenance.exclusions.values()}
    reasons = (why.reason for why in steps if why in known and why.stage == stage)
    return "; ".join(dict.fromkeys(map(uncapitalised, filter(None, reasons))))


def caveats_of(
    sets: Sequence[SetSummary], names: Names, which: Callable[[str], bool] = bool
) -> list[str]:
    whose: dict[str, list[str]] = {}
    for each in sets:
        for caveat in filter(which, each.provenance.caveats):
            whose.setdefault(caveat, []).append(names.within(each.name))
    return [
        text if len(where) == len(sets) else f"In {listed(where)}, {uncapitalised(text)}"
        for text, where in whose.items()
    ]


def _risk(sets: Sequence[SetSummary]) -> list[str]:
    origins = [each.provenance for each in sets]
    origin, moved = origins[0], next((each.time_zero for each in origins if each.time_zero), None)
    if not origin.window:
        return []
    later = f" or {uncapitalised(moved)}, whichever came later" if moved else ""
    sentences = [f"Time zero was ICU admission{later}."]
    if not origin.at_risk_only:
        return [*sentences, "Patients who died or left the ICU within the window were included."]
    undecided = "excluded nobody"
    if COHORT_STAYS_ONLY in origin.in_force:
        undecided = "excluded the stays that failed it later (selection by later information)"
    if not landmark_in_words(origin):
        return sentences
    reasons = _reasons(sets, "landmark")
    has_criteria = any(why.stage == "cohort" for why in origin.exclusions.values())
    return [
        *sentences,
        f"We used a landmark {landmark_in_words(origin)} after time zero, and analysed the stays "
        "in which the patient was then alive, in the ICU and known to be eligible.",
        f"Reasons for exclusion at the landmark were: {reasons}." * bool(reasons),
        "A criterion that could not yet be decided at the landmark, such as a length of stay, "
        f"{undecided}." * (has_criteria or COHORT_STAYS_ONLY in origin.in_force),
    ]


def _window(origin: Provenance) -> list[str]:
    if not origin.window:
        return []
    rule = "To prevent data leakage, values counted only as they were known at its end."
    if origin.has_late_values:
        some = "As in the published study, some" if origin.as_published else "Some"
        rule = f"{some} values were recorded after its end (data leakage)."
    return [f"The observation window was {window_in_words(origin)}.", rule]
