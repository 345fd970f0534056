"""Who was studied: in words, as flow charts, and in Table 1."""

import math
from collections.abc import Sequence

from cohortwise.modeling.data.dataset import SetSummary
from cohortwise.modeling.data.set_names import TEST, TRAINING
from cohortwise.modeling.prediction.development import Development
from cohortwise.reporting.document import Block, Paragraph, Section, Table
from cohortwise.reporting.inline import places, see
from cohortwise.reporting.names import Names
from cohortwise.reporting.sections.flow import flow_figures
from cohortwise.reporting.sections.table_one import (
    Rows,
    by_database,
    by_outcome,
    patients_in_words,
    table_one_rows,
)
from cohortwise.reporting.sections.time_to_event import other_ends_in_words
from cohortwise.reporting.wording import capitalised, count, from_patients, is_masked, roughly


def patients_section(development: Development, ranked: Sequence[str], names: Names) -> Section:
    """`ranked` are the model's predictors, the most important first."""
    sets, description = development.databases, development.description
    own, rows = sets[0], _rows(development, ranked)
    kinds = {each.name: capitalised(names.validation(each.name)) for each in sets[1:]}
    roles = ["Development set", *(kinds[n] + " set" * (n not in names.in_time) for n in kinds)]
    split = (TRAINING, TEST) if TEST in development.sets else ()
    parts = [(names.set(name), development.sets[name]) for name in split]
    table = description.by_outcome[own.name]
    text = [set_in_words(own, names, see("Figure flow_1"))]
    text += [f"{patients_in_words(table, names)}{see('Table table_1')}."]
    if parts:
        training, test = (count(part.n) for _, part in parts)
        text.append(f"The training set had {training} {names.noun}, and the test set {test}.")
    blocks: list[Block] = [Paragraph(" ".join(text))]
    for each in sets[1:]:
        compared = f" {places('Table predictors_by_set')} compares the sets." * (each is sets[-1])
        external = f"{kinds[each.name]} used {names.within(each.name)}."
        blocks.append(Paragraph(f"{external} {set_in_words(each, names)}{compared}"))
    blocks += flow_figures(sets, roles, names, parts)
    blocks.append(by_outcome("table_1", table, names.within(own.name), names, rows))
    if description.by_database:
        blocks.append(by_database("predictors_by_set", description.by_database, names, rows))
    return Section("Patients", blocks)


def set_in_words(summary: SetSummary, names: Names, link: str = "") -> str:
    start, whose = summary.flow[0].remaining, names.within(summary.name)
    noun = "stays" if summary.provenance.database else "rows"
    text = f"We analysed {names.size(summary.n)} in {whose}"
    if start > summary.n:
        patients = from_patients(summary.n) or " each from a different patient" * summary.has_ids
        text = f"Of {count(start)} {noun} in {whose}, we analysed {count(summary.n)}"
        text += f",{patients}" * bool(patients)
    text += f"{link}. The outcome occurred in {names.events(summary.events, summary.n)}."
    text += other_ends_in_words(summary)
    if is_masked(lost := summary.lost_events) and not math.isnan(lost):
        text += (
            f" Of all events in the cohort, {roughly(lost)} were in stays that were not at risk at "
            "the landmark, and so were not analysed."
        )
    return text


def candidate_tables(development: Development, ranked: Sequence[str], names: Names) -> list[Table]:
    """What Table 1 leaves out: the other candidates, and the external sets by outcome."""
    description, tables = development.description, list[Table]()
    shown = {name for each in _rows(development, ranked).values() for name in each}
    has_more = any(item.name not in shown for item in development.cleaning.candidates)
    for number, (name, table) in enumerate(description.by_outcome.items(), 1):
        if number > 1 or has_more:
            tables.append(by_outcome(f"characteristics_{number}", table, names.within(name), names))
    if description.by_database and has_more:
        tables.append(by_database("characteristics_by_set", description.by_database, names))
    return [table for table in tables if table.rows]


def _rows(development: Development, ranked: Sequence[str]) -> Rows:
    candidates = [item.name for item in development.cleaning.candidates]
    return table_one_rows(development.description.characteristics, ranked, candidates)
