"""The STROBE checklist for a cohort study, in our own words."""

from collections.abc import Sequence

from cohortwise.reporting import references
from cohortwise.reporting.document import Paragraph, Section
from cohortwise.reporting.inline import cite
from cohortwise.reporting.sections.checklist import Item, checklist

_METHODS = "Section Methods"


def strobe_section(sections: Sequence[Section], is_described: bool) -> Section:
    """`is_described` says that the Methods have each set's criteria and definitions."""
    defined = _METHODS * is_described
    further = "Table subgroups|Table weighted|Figure spline|Table replication"
    items = {
        "Title, abstract and introduction": (
            Item("1", "The design in the title, and an abstract", left="see manuscript.docx"),
            Item("2", "The background, and the reason for the study"),
            Item("3", "The aims, and any hypothesis that was set beforehand"),
        ),
        "Methods": (
            Item("4", "The design", _METHODS),
            Item("5", "The setting, places and dates", defined, "the places and the dates"),
            Item("6a", "Who was eligible, and how they were followed", defined),
            Item("6b", "How patients were matched, and how many", "Table weighted"),
            Item("7", "Outcome, exposure and confounders", _METHODS, "why these confounders"),
            Item("8", "Where each variable came from, and how it was measured", defined),
            Item("9", "What was done about bias", _METHODS, "any other source of bias"),
            Item("10", "How the size of the study was reached", _METHODS),
            Item("11", "How numbers were handled and grouped", _METHODS),
            Item("12a–c", "Statistical methods, subgroups and missing data", _METHODS),
            Item("12d", "Loss to follow-up", defined),
            Item("12e", "Sensitivity analyses", _METHODS),
        ),
        "Results": (
            Item(
                "13",
                "Patients at each stage, and why others were left out",
                "Section Patients|Figure flow_1",
            ),
            Item("14a–b", "Their characteristics, and missing values", "Table table_1"),
            Item("14c", "The length of follow-up", "Figure incidence"),
            Item("15", "The number of events", "Table groups"),
            Item("16a", "Crude and adjusted estimates", "Table estimates"),
            Item("16b", "The limits of any groups of a number", "Table groups"),
            Item("16c", "Absolute risks", "Table groups|Table weighted"),
            Item("17", "Other analyses", further),
        ),
        "Discussion and funding": (
            Item("18", "The main results", "Section Summary", "relate them to the aims"),
            Item("19", "Limitations", "Section Summary", "the direction and size of each bias"),
            Item("20", "A cautious interpretation"),
            Item("21", "To whom the results apply"),
            Item("22", "Funding"),
        ),
    }
    text = f"The items are paraphrased from the STROBE statement{cite(references.STROBE)}."
    table = checklist("strobe", "STROBE", items, sections)
    return Section("STROBE checklist", [Paragraph(text), table])
