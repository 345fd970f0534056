"""The TRIPOD+AI checklist in our own words."""

from collections.abc import Sequence
from dataclasses import replace

from cohortwise.reporting import references
from cohortwise.reporting.document import Paragraph, Section
from cohortwise.reporting.inline import cite
from cohortwise.reporting.sections.checklist import Item, checklist

_METHODS, _SITES, _SUBGROUPS = "Section Methods", "Section Across sites", "Section Subgroups"
_ITEMS = {
    "Title, abstract and introduction": (
        Item("1", "A title that names the population, the outcome and the kind of study"),
        Item("2", "An abstract", left="complete the one in manuscript.docx"),
        Item("3a", "The clinical setting, the need for a model, and existing ones"),
        Item("3b", "Who the model is for, who uses it, and at what point in care"),
        Item("3c", "Known health inequalities"),
        Item("4", "The aims"),
    ),
    "Methods": (
        Item(
            "5a", "Where the data came from, and why", _METHODS, "the release, and why these data"
        ),
        Item("5b", "The dates that the data cover"),
        Item("6a", "The setting and the centres"),
        Item("6b", "Who was eligible", f"{_METHODS}|Figure flow_1"),
        Item("6c", "Treatments, and how they were handled"),
        Item(
            "7",
            "Preparation and checks of the data",
            f"{_METHODS}|Table left_out|Table implausible",
            "whether the quality of the data was alike in all groups",
        ),
        Item("8a", "The outcome and its time horizon", _METHODS, "why it was chosen"),
        Item("8b–c", "Who judged the outcome, and whether blind"),
        Item("9a", "How the candidates were chosen", f"{_METHODS}|Table left_out", "why these"),
        Item(
            "9b",
            "What each predictor is, and when it was measured",
            f"{_METHODS}|Table all_predictors",
            "each one's definition, from the feature reference",
        ),
        Item("9c", "Who judged any subjective predictor"),
        Item(
            "10",
            "How the size of the study was reached, and whether it is enough",
            _METHODS,
            "why this size, and whether it is enough for validation",
        ),
        Item("11", "Missing data", f"{_METHODS}|Section Missing values"),
        Item("12a", "How the data were divided", _METHODS),
        Item("12b", "How predictors were scaled or transformed", _METHODS),
        Item("12c", "The algorithm, its tuning and validation", f"{_METHODS}|Table algorithms"),
        Item("12d", "Differences between centres", _SITES),
        Item("12e", "The measures of performance", _METHODS),
        Item("12f", "How the model was updated", "Table recalibration_1"),
        Item("12g", "How risks were calculated in validation", _METHODS),
        Item("13", "Class imbalance", _METHODS),
        Item("14", "Fairness", _SUBGROUPS, "what was done about it"),
        Item("15", "The model's output and its threshold", _METHODS, "the clinical reason for it"),
        Item("16", "How the validation data differ", "Table shift_1", "setting and practice"),
        Item("17", "Ethical approval and consent"),
    ),
    "Open science, and patients' involvement": (
        Item("18a–d", "Funding, conflicts of interest, protocol and registration"),
        Item("18e–f", "Access to the data and the code", "Section Provenance", "how to get them"),
        Item("19", "Involvement of patients and the public"),
    ),
    "Results": (
        Item("20a", "The flow of patients", "Section Patients|Figure flow_1|Figure flow_2"),
        Item("20b", "Their characteristics", "Table table_1"),
        Item("20c", "Validation patients beside those of development", "Table predictors_by_set"),
        Item("21", "Patients and events in each analysis", "Figure flow_1|Table performance"),
        Item(
            "22",
            "The model, in enough detail to use",
            "Table logistic_model|Table cox_model",
            "publish the saved model or the calculator, and say where",
        ),
        Item("23a", "Performance, also in subgroups", f"Table performance|{_SUBGROUPS}"),
        Item("23b", "How performance varies between centres", _SITES),
        Item("24", "The updated model and its performance", "Table recalibration_1"),
    ),
    "Discussion": (
        Item("25", "What the results mean"),
        Item("26", "Limitations", "Section Summary", "discuss them"),
        Item("27a–c", "Poor input at the bedside, the skill needed, and next steps"),
    ),
}
# Nothing is known of how a table came to be, unless it was extracted with its definitions.
_OF_OWN_TABLES = {
    "5a": Item("", ""),
    "6b": Item("", ""),
    "7": Item("", "", f"{_METHODS}|Table left_out", "how the table was made and checked"),
    "8a": Item("", "", left="define it, with its time horizon, and say why it was chosen"),
    "9b": Item("", ""),
}


def tripod_section(sections: Sequence[Section], is_described: bool) -> Section:
    """`is_described` says that the Methods have each set's criteria and definitions."""
    instead = {} if is_described else _OF_OWN_TABLES
    items = {
        part: [replace(instead.get(e.number, e), number=e.number, asks=e.asks) for e in of_part]
        for part, of_part in _ITEMS.items()
    }
    text = (
        f"The items are paraphrased from the TRIPOD+AI statement{cite(references.TRIPOD_AI)}. A "
        "journal will want its own form, which this table helps to fill in."
    )
    table = checklist("tripod_ai", "TRIPOD+AI", items, sections)
    return Section("TRIPOD+AI checklist", [Paragraph(text), table])
