"""Who was studied: the flow charts, Table 1, and what was missing."""

from functools import partial

import pandas as pd

from cohortwise.modeling.data.dataset import Dataset
from cohortwise.modeling.data.set_names import TEST, TRAINING
from cohortwise.modeling.prediction.development import Development, ImputationCheck
from cohortwise.modeling.privacy.patients import splits_small, whole_of
from cohortwise.modeling.privacy.rounding import rounded_share
from cohortwise.reporting.disclosure.counts import (
    SMALL,
    count,
    count_of,
    exact_share,
    from_patients,
    share_of,
)
from cohortwise.reporting.disclosure.tables import Cut, merged_cuts, shown_counts
from cohortwise.reporting.document import Block, Figure, Paragraph, Section, Table
from cohortwise.reporting.figures.flow import Stage, draw_flow, flow_height, flow_width
from cohortwise.reporting.figures.rows import draw_shares, rows_height
from cohortwise.reporting.names import Names
from cohortwise.reporting.sections.table_one import by_database, by_outcome
from cohortwise.reporting.wording import fixed, listed, percent, plural

_MOST_MISSING_ROWS = 30
_LARGE_DISTANCE = 0.1
_MOST_BOXES = 9  # what fits a page


def datasets_of(development: Development) -> list[Dataset]:
    return [development.dataset, *(scored.dataset for scored in development.external.values())]


def patients_section(development: Development, leading: list[str], names: Names) -> Section:
    datasets = datasets_of(development)
    description = development.description
    blocks: list[Block] = [Paragraph(" ".join(_selected(each, names) for each in datasets))]
    for number, dataset in enumerate(datasets):
        blocks += _flow(dataset, development if number == 0 else None, names, number)
    own = description.by_outcome[development.dataset.name]
    whose = names.within(development.dataset.name)
    blocks.append(by_outcome("table_1", own, whose, names, only=leading))
    if description.by_database:
        blocks.append(by_database("predictors_by_set", description.by_database, names, leading))
    return Section("Patients", blocks)


def candidate_appendix(development: Development, leading: list[str], names: Names) -> list[Table]:
    description, blocks = development.description, list[Table]()
    has_more = len(development.cleaning.candidates) > len(leading)
    for number, (name, table) in enumerate(description.by_outcome.items()):
        if number or has_more:
            blocks.append(
                by_outcome(f"characteristics_{number + 1}", table, names.within(name), names)
            )
    if description.by_database and has_more:
        blocks.append(by_database("characteristics_by_set", description.by_database, names))
    blocks += _missing_table(development, names)
    if development.imputation:
        blocks.append(
            _imputation_table(development.imputation, development.cleaning.missing[TRAINING], names)
        )
    return [table for table in blocks if table.rows]


def _cuts(dataset: Dataset) -> list[Cut]:
    return merged_cuts(dataset.provenance.attrition or (("Patients", dataset.size),))


def _selected(dataset: Dataset, names: Names) -> str:
    start, whose = _cuts(dataset)[0].remaining, names.within(dataset.name)
    noun = "ICU stays" if dataset.provenance.database else "rows"
    some = f" of {count(start)}" * (start > len(dataset))
    text = f"From {whose}, {count(dataset.size)}{some} {noun} were analysed."
    patients = from_patients(dataset.size)
    return f"{text} They came{patients}." if patients else text


def _flow(dataset: Dataset, split: Development | None, names: Names, number: int) -> list[Figure]:
    """No chart where it would be a single box."""
    start, *cuts = _cuts(dataset)
    stages = [Stage([*start.criteria, f"n = {count(start.remaining)}"])]
    for cut in cuts:
        failed = "did not meet" + " all of" * (len(cut.criteria) > 1)
        heading = f"{cut.removed:,} excluded, who {failed}:" if cut.removed else "All met:"
        criteria = [f"• {criterion}" for criterion in cut.criteria]
        stages.append(Stage([f"n = {count(cut.remaining)}"], [heading, *criteria]))
    if len(cuts) > _MOST_BOXES:
        losses = [f"• {cut.removed:,}: {'; '.join(cut.criteria)}" for cut in cuts]
        stages[1:] = [Stage(stages[-1].lines, ["Excluded, by the criterion not met:", *losses])]
    events = f"Events: {count_of(dataset.events, len(dataset))}"
    role = "Development set" if split else "External validation set"
    stages[-1] = Stage([role, stages[-1].lines[-1], events], stages[-1].excluded)
    ends = []
    if split and split.test is not None:
        parts = [(part.size, part.events) for part in (split.training, split.test)]
        for title, (n, had) in zip(("Training set", "Test set"), shown_counts(parts), strict=True):
            ends.append([title, f"n = {n}", f"Events: {had}"])
    figure = Figure(
        f"flow_{number + 1}",
        f"Flow of patients in {names.within(dataset.name)}.",
        partial(draw_flow, stages=stages, ends=ends),
        height=flow_height(stages, ends) + 0.1,
        width=flow_width(stages),
        note=f"Criteria that exclude fewer than {SMALL} are counted with a neighbour."
        * any(len(cut.criteria) > 1 for cut in cuts),
    )
    return [figure] if cuts or ends else []


def missing_section(development: Development, leading: list[str], names: Names) -> Section:
    cleaning, check = development.cleaning, development.imputation
    offered = cleaning.missingness
    gappy = offered[offered.max(axis=1) > 0]
    text = (
        f"Of {plural(len(offered), 'column')} offered, {len(gappy) or 'none'} had missing values."
    )
    blocks: list[Block] = [Paragraph(text)]
    reasons: dict[str, list[str]] = {}
    for column, reason in cleaning.dropped.items():
        reasons.setdefault(reason, []).append(names.label(column))
    if len(gappy):
        used = gappy.index.isin(leading)
        order = (gappy.max(axis=1) + used).nlargest(_MOST_MISSING_ROWS).index
        shown = gappy.loc[order].sort_values(list(gappy.columns), ascending=False)
        shares = {
            names.set(name): [
                _drawn_share(gaps) for gaps in cleaning.missing.loc[shown.index, name]
            ]
            for name in shown.columns
        }
        limit = development.study.cleaning.max_missing_per_column
        draw = partial(
            draw_shares,
            labels=[names.label(column) for column in shown.index],
            shares=shares,
            axis="Rows with no value",
            limit=limit,
        )
        note = (
            f"The dashed line is the limit of {percent(limit, 0)}. Shares are rounded, and small "
            "counts are drawn as none."
        )
        if len(shown) < len(gappy):
            note += (
                " The leading predictors are shown, and the columns that are most often missing."
            )
        height = rows_height(len(shown) + 1)
        blocks.append(Figure("missingness", "Missing values.", draw, height, note=note))
    if reasons:
        rows = [[reason, listed(columns)] for reason, columns in reasons.items()]
        caption = "Columns that were left out before selection."
        blocks.append(Table("left_out", caption, ["Reason", "Columns"], rows, text_columns=2))
    if check:
        moved = check.table.index[check.table["distance"] > _LARGE_DISTANCE]
        used_too = [column for column in moved if column in leading]
        text = (
            f"Of {plural(len(check.table), 'candidate')} imputed in the training set, "
            f"{len(moved) or 'none'} moved by a distance of more than {_LARGE_DISTANCE}. "
        )
        if used_too:
            text += f"Of these, the model leans on {names.in_sentence(used_too, 8)}. "
        text += f"The overall index of agreement was {fixed(check.index, 1)} out of 100."
        blocks.append(Paragraph(f"{text} The appendix has each column's checks."))
    return Section("Missing values", blocks)


def _drawn_share(gaps: int) -> float:
    whole = whole_of(gaps)
    return round(gaps / whole) if splits_small(gaps, whole) else rounded_share(gaps / whole, whole)


def _missing_cells(gaps: "pd.Series[int]") -> list[str]:
    """Table 1 has the total of the training and test sets, so one would give the other back."""
    cells = {name: exact_share(each, whole_of(each)) for name, each in gaps.items()}
    if TEST in gaps:
        for name, other in ((TRAINING, gaps[TEST]), (TEST, gaps[TRAINING])):
            if gaps[name] and splits_small(other, whole_of(other)):
                cells[name] = share_of(gaps[name] / whole_of(gaps[name]), whole_of(gaps[name]))
    return list(cells.values())


def _missing_table(development: Development, names: Names) -> list[Table]:
    gaps, outside = development.cleaning.missing, development.cleaning.implausible
    sets = [names.set(name) for name in gaps.columns]
    missing = [
        [names.label(str(column)), *_missing_cells(row)]
        for column, row in gaps.iterrows()
        if any(row)
    ]
    implausible = [
        [names.label(str(column)), *map(count, row)]
        for column, row in outside.iterrows()
        if any(row)
    ]
    caption = "Values outside their plausible range, which were treated as missing."
    note = "A share is rounded, or given as a bound, where it would give a small count away."
    tables = [
        Table("missingness", "Share of rows with no value.", ["Column", *sets], missing, note),
        Table("implausible", caption, ["Column", *sets], implausible),
    ]
    return [table for table in tables if table.rows]


def _imputation_table(check: ImputationCheck, gaps: "pd.Series[int]", names: Names) -> Table:
    rows = []
    for column, row in check.table.iterrows():
        cells = [fixed(row["distance"], 3), percent(row["median_bias"])]
        cells += [percent(row["mean_bias"]), fixed(row["variance_ratio"])]
        n = whole_of(missing := gaps[str(column)])
        if not splits_small(missing, n):
            rows.append([names.label(str(column)), share_of(row["missing_share"], n), *cells])
    return Table(
        "imputation",
        "Each column of the training set as observed, against the same column once imputed.",
        [
            "Column",
            "Missing",
            "Distance",
            "Shift of median",
            "Shift of mean",
            "Variance ratio",
        ],
        rows,
        note="The distance is Kolmogorov–Smirnov's for a number, and total variation for a "
        "category. The overall index is 100 × (1 − the mean distance). These "
        "checks show how much imputation changed a column, not whether it was right. Shares are "
        f"rounded, and a column that fewer than {SMALL} patients lack is left out.",
    )
