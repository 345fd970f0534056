"""Who was studied: the flow charts, Table 1, and what was missing."""

from functools import partial

from cohortwise.modeling.data.dataset import SetSummary
from cohortwise.modeling.data.set_names import TEST, TRAINING
from cohortwise.modeling.prediction.development import Development, ImputationCheck
from cohortwise.modeling.privacy.limit import min_count
from cohortwise.reporting.document import Block, Figure, Paragraph, Section, Table
from cohortwise.reporting.figures.flow import Stage, draw_flow, flow_height, flow_width
from cohortwise.reporting.figures.rows import draw_shares, rows_height
from cohortwise.reporting.names import Names
from cohortwise.reporting.sections.table_one import by_database, by_outcome
from cohortwise.reporting.wording import (
    count,
    count_of,
    fixed,
    from_patients,
    is_masked,
    listed,
    percent,
    plural,
)

_MOST_MISSING_ROWS = 30
_LARGE_DISTANCE = 0.1
_MOST_BOXES = 9  # what fits a page


def patients_section(development: Development, leading: list[str], names: Names) -> Section:
    datasets = development.databases
    description = development.description
    blocks: list[Block] = [Paragraph(" ".join(_selected(each, names) for each in datasets))]
    for number, dataset in enumerate(datasets):
        blocks += _flow(dataset, development if number == 0 else None, names, number)
    own = description.by_outcome[datasets[0].name]
    whose = names.within(datasets[0].name)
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
        blocks.append(_imputation_table(development.imputation, names))
    return [table for table in blocks if table.rows]


def _selected(dataset: SetSummary, names: Names) -> str:
    start, whose = dataset.flow[0].remaining, names.within(dataset.name)
    noun = "ICU stays" if dataset.provenance.database else "rows"
    some = f" of {count(start)}" * (start > dataset.n)
    text = f"From {whose}, {count(dataset.n)}{some} {noun} were analysed."
    patients = from_patients(dataset.n)
    return f"{text} They came{patients}." if patients else text


def _flow(
    dataset: SetSummary, split: Development | None, names: Names, number: int
) -> list[Figure]:
    """No chart where it would be a single box."""
    start, *cuts = dataset.flow
    stages = [Stage([*start.criteria, f"n = {count(start.remaining)}"])]
    for cut in cuts:
        failed = "did not meet" + " all of" * (len(cut.criteria) > 1)
        heading = f"{cut.removed:,} excluded, who {failed}:" if cut.removed else "All met:"
        criteria = [f"• {criterion}" for criterion in cut.criteria]
        stages.append(Stage([f"n = {count(cut.remaining)}"], [heading, *criteria]))
    if len(cuts) > _MOST_BOXES:
        losses = [f"• {cut.removed:,}: {'; '.join(cut.criteria)}" for cut in cuts]
        stages[1:] = [Stage(stages[-1].lines, ["Excluded, by the criterion not met:", *losses])]
    events = f"Events: {count_of(dataset.events, dataset.n)}"
    role = "Development set" if split else "External validation set"
    stages[-1] = Stage([role, stages[-1].lines[-1], events], stages[-1].excluded)
    ends = []
    if split and TEST in split.sets:
        for name in (TRAINING, TEST):
            part = split.sets[name]
            ends.append([names.set(name), f"n = {count(part.n)}", f"Events: {count(part.events)}"])
    figure = Figure(
        f"flow_{number + 1}",
        f"Flow of patients in {names.within(dataset.name)}.",
        partial(draw_flow, stages=stages, ends=ends),
        height=flow_height(stages, ends) + 0.1,
        width=flow_width(stages),
        note=f"Criteria that exclude fewer than {min_count()} are counted with a neighbour."
        * any(len(cut.criteria) > 1 for cut in cuts),
    )
    return [figure] if cuts or ends else []


def missing_section(development: Development, leading: list[str], names: Names) -> Section:
    cleaning, check = development.cleaning, development.imputation
    offered = cleaning.missingness
    gappy = offered[[any(map(is_masked, row)) for row in offered.to_numpy()]].astype(float)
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
        shares = {names.set(name): list(shown[name]) for name in shown.columns}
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


def _missing_table(development: Development, names: Names) -> list[Table]:
    gaps, outside = development.cleaning.missingness, development.cleaning.implausible
    sets = [names.set(name) for name in gaps.columns]
    missing = [
        [names.label(str(column)), *map(percent, row)]
        for column, row in gaps.iterrows()
        if any(map(is_masked, row))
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


def _imputation_table(check: ImputationCheck, names: Names) -> Table:
    rows = []
    for column, row in check.table.iterrows():
        cells = [fixed(row["distance"], 3), percent(row["median_bias"])]
        cells += [percent(row["mean_bias"]), fixed(row["variance_ratio"])]
        if is_masked(row["missing_share"]):
            rows.append([names.label(str(column)), percent(row["missing_share"]), *cells])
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
        f"rounded, and a column that fewer than {min_count()} patients lack is left out.",
    )
