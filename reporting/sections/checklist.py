"""A reporting guideline's checklist, which points to the parts of a report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from cohortwise.reporting.document import Section, Table, numbering
from cohortwise.reporting.inline import places

_AUTHORS = "For the authors"


@dataclass(frozen=True)
class Item:
    """`answers` are targets as for `see`, with | between them. `left` is what they leave open.

    An item with no answers at all is for the authors.
    """

    number: str
    asks: str
    answers: str = ""
    left: str = ""


def checklist(
    name: str, guideline: str, items: Mapping[str, Sequence[Item]], sections: Sequence[Section]
) -> Table:
    """`sections` are all the report's others."""
    known = {" ".join(key) for key in numbering(sections)}
    known |= {f"Section {section.title}" for section in sections}
    rows = []
    for part, of_part in items.items():
        rows.append([part])
        for item in of_part:
            found = [target for target in item.answers.split("|") if target in known]
            left = f"{_AUTHORS}: {item.left}" if item.left else ""
            where = ". ".join(filter(None, [places(*found) if found else "", left]))
            otherwise = "Not done in this study" if item.answers else _AUTHORS
            rows.append([item.number, item.asks, where or otherwise])
    caption, header = f"Where each {guideline} item is answered.", ["Item", "Topic", "Where"]
    return Table(name, caption, header, rows, text_columns=3, in_full=True)
