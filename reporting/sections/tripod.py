"""A TRIPOD+AI checklist in our own words, which points to the parts of this report."""

from collections.abc import Sequence

from cohortwise.reporting.document import Paragraph, Section, Table, numbering

_AUTHORS = "For the authors"
# Item, what it asks, the sections and table or figure names that answer it, and what is left open.
_CHECKLIST: dict[str, Sequence[tuple[str, str, str, str]]] = {
    "Title, abstract and introduction": (
        ("1", "A title that names the population, the outcome and the kind of study", "", "all"),
        ("2", "An abstract", "Summary", "write it"),
        ("3a", "The clinical setting, the need for a model, and existing ones", "", "all"),
        ("3b", "Who the model is for, who uses it, and at what point in care", "", "all"),
        ("3c", "Known health inequalities", "", "all"),
        ("4", "The aims", "", "all"),
    ),
    "Methods": (
        ("5a", "Where the data came from, and why", "Methods|Provenance", "why these data"),
        ("5b", "The dates that the data cover", "periods", "the dates"),
        ("6a", "The setting and the centres", "Across sites", "the setting"),
        ("6b", "Who was eligible", "Patients", ""),
        ("6c", "Treatments, and how they were handled", "", "all"),
        ("7", "Preparation and checks of the data", "Methods|left_out|implausible", ""),
        ("8a", "The outcome and its time horizon", "Methods", "why it was chosen"),
        ("8b–c", "Who judged the outcome, and whether blind", "", "all"),
        ("9a", "How the candidates were chosen", "Methods|left_out", "why these"),
        ("9b", "What each predictor is, and when it was measured", "predictors|Methods", ""),
        ("9c", "Who judged any subjective predictor", "", "all"),
        ("10", "Whether the sample was large enough", "Methods", ""),
        ("11", "Missing data", "Missing values|Methods", ""),
        ("12a", "How the data were divided", "flow_1|Methods", ""),
        ("12b", "How predictors were scaled or transformed", "Methods", ""),
        ("12c", "The algorithm, its tuning and internal validation", "Methods|algorithms", ""),
        ("12d", "Differences between centres", "Across sites", ""),
        ("12e", "The measures of performance", "Methods|performance", ""),
        ("12f", "How the model was updated", "recalibration_1", ""),
        ("12g", "How risks were calculated in validation", "Methods", ""),
        ("13", "Class imbalance", "Methods", ""),
        ("14", "Fairness", "Subgroups", "any remedy"),
        ("15", "The model's output and its threshold", "Methods|thresholds", ""),
        ("16", "How development and validation data differ", "shift_1", "setting and practice"),
        ("17", "Ethical approval and consent", "", "all"),
    ),
    "Open science, and patients' involvement": (
        ("18a–d", "Funding, conflicts of interest, protocol and registration", "", "all"),
        ("18e–f", "Access to the data and the code", "Provenance", "how to get them"),
        ("19", "Involvement of patients and the public", "", "all"),
    ),
    "Results": (
        ("20a", "The flow of patients", "Patients|flow_1|flow_2", ""),
        ("20b", "Their characteristics", "table_1", ""),
        ("20c", "Validation patients beside those of development", "predictors_by_set", ""),
        ("21", "Patients and events in each analysis", "flow_1|performance", ""),
        ("22", "The model, in enough detail to use", "predictors|logistic_model", "publish it"),
        ("23a", "Performance with intervals, also in subgroups", "performance|Subgroups", ""),
        ("23b", "How performance varies between centres", "Across sites", ""),
        ("24", "The updated model and its performance", "recalibration_1", ""),
    ),
    "Discussion": (
        ("25", "What the results mean", "", "all"),
        ("26", "Limitations", "Summary", "discuss them"),
        ("27a–c", "Poor input at the bedside, the skill needed, and next steps", "", "all"),
    ),
}


def tripod_section(sections: Sequence[Section]) -> Section:
    """The checklist.

    `sections` are those before this one, from the first. Provenance follows it.
    """
    places = {section.title: f"Section {number}" for number, section in enumerate(sections, 1)}
    places["Provenance"] = f"Section {len(sections) + 2}"
    for (kind, name), number in numbering(sections).items():
        if kind == "Table" or name not in places:
            places[name] = number
    rows = []
    for part, items in _CHECKLIST.items():
        rows.append([part])
        for item, asks, answers, left in items:
            found = "; ".join(places[name] for name in answers.split("|") if name in places)
            if not found:
                where = _AUTHORS if left else "Not done in this study"
            else:
                where = f"{found}. {_AUTHORS}: {left}" if left else found
            rows.append([item, asks, where])
    text = (
        "The items are paraphrased from the TRIPOD+AI statement (Collins and colleagues, BMJ "
        "2024;385:e078378). A journal will want its own form, which this table helps to fill in."
    )
    caption = "Where each TRIPOD+AI item is answered."
    table = Table("tripod_ai", caption, ["Item", "What it asks for", "Where"], rows, text_columns=3)
    return Section("TRIPOD+AI checklist", [Paragraph(text), table])
