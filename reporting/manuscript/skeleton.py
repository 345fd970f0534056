"""The parts that every manuscript has, with gaps for what only its authors know."""

from collections.abc import Mapping, Sequence

from cohortwise.reporting.document import (
    Block,
    Document,
    Figure,
    Notice,
    Paragraph,
    References,
    Section,
    Table,
    walk,
)
from cohortwise.reporting.inline import gap
from cohortwise.reporting.sections.data_methods import (
    MEASUREMENTS,
    OUTCOME,
    PARTICIPANTS,
    SOURCES,
    Methods,
)

MOST_TABLES, MOST_FIGURES = 4, 5

_OF_ANY_DATA = {SOURCES: "the release and the years of the data, and why they were chosen"}
_OF_OWN_TABLES = {
    SOURCES: "the design, the setting, the centres and the dates, and how the data were collected",
    PARTICIPANTS: "who was eligible, and how they were recruited",
    OUTCOME: "its definition and time horizon, who judged it, and whether they were blinded",
    MEASUREMENTS: "how and when each variable was measured",
}
_DECLARATIONS = {
    "Ethics.": "approval or its waiver, consent, and any data use agreement",
    "Funding and competing interests.": "the funders, their role, and each author's interests",
    "Protocol and registration.": "where they are, or that there are none",
    "Data and code.": "how others can get the data, the study file and any saved model",
    "Patient and public involvement.": "what there was, or that there was none",
    "Contributions.": "what each author did",
}


def manuscript(
    title: str,
    *,
    abstract: Mapping[str, str],
    aim: str,
    methods: Methods,
    results: Sequence[Section],
    tables: Sequence[str],
    figures: Sequence[str],
    limitations: Sequence[Notice],
    notices: Sequence[Notice],
    is_described: bool,
    supplement: Document,
) -> Document:
    """A manuscript whose tables and figures are some of its supplement's.

    Args:
        title: The manuscript's title.
        abstract: The text under each heading that follows "Background".
        aim: The sentence that ends the introduction.
        methods: The sentences under each heading.
        results: The subsections of the results.
        tables: Names in the order of their mention. The first few that can be printed are taken.
        figures: The same for figures.
        limitations: What the analysis found that the authors should discuss.
        notices: Why it cannot be submitted yet. They stand on the title page.
        is_described: Whether the tables' metadata give the criteria and the definitions.
        supplement: The full report.
    """
    blocks = list(walk(supplement.parts))
    printed = {each.name: each for each in blocks if isinstance(each, Table) and each.is_printed}
    drawn = {each.name: each for each in blocks if isinstance(each, Figure)}
    background = {"Background": gap("the clinical problem, in two sentences")}
    opening: list[Block] = [
        Paragraph(gap("names, affiliations and the corresponding author")),
        *notices,
        Paragraph(gap("fill in each highlighted gap, and delete this line")),
    ]
    context = gap("the clinical problem, what is already known, and why this study is needed")
    sections = [
        Section("", opening),
        Section(
            "Abstract", [Paragraph(t, f"{h}.") for h, t in (background | {**abstract}).items()]
        ),
        Section("Introduction", [Paragraph(f"{context} {aim}")]),
        Section("Methods", _methods(methods, is_described)),
        Section("Results", [each for each in results if each.blocks]),
        Section("Discussion", _discussion(limitations)),
        Section("Declarations", [Paragraph(gap(w), lead) for lead, w in _DECLARATIONS.items()]),
        Section("References", [References()]),
        Section("Tables", [printed[name] for name in tables if name in printed][:MOST_TABLES]),
        Section("Figures", [drawn[name] for name in figures if name in drawn][:MOST_FIGURES]),
    ]
    shown = [section for section in sections if section.blocks]
    return Document(title, "", shown, supplement.synthetic, supplement=supplement)


def _methods(methods: Methods, is_described: bool) -> list[Block]:
    gaps = _OF_ANY_DATA if is_described else _OF_OWN_TABLES
    sections: list[Block] = []
    for heading, sentences in methods.items():
        left = gap(gaps[heading]) if heading in gaps else ""
        if text := " ".join(filter(None, [*sentences, left])):
            sections.append(Section(heading, [Paragraph(text)]))
    return sections


def _discussion(limitations: Sequence[Notice]) -> list[Block]:
    found = [Paragraph(gap(f"discuss. {each.lead} {each.text}")) for each in limitations]
    others = Paragraph(gap("limitations of the design and of the data"))
    return [
        Paragraph(gap("what the results mean, and how they compare with earlier studies")),
        Section("Limitations", [*found, others]),
        Section("Conclusions", [Paragraph(gap("what follows for practice and for research"))]),
    ]
