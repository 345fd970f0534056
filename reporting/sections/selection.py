"""How the predictors were chosen, and how they overlap."""

from functools import partial

import pandas as pd

from cohortwise.modeling.prediction.development import (
    BorutaRun,
    Development,
    PenaltyPath,
    Selection,
)
from cohortwise.modeling.statistics.metrics import METRICS
from cohortwise.reporting.document import Block, Figure, Paragraph, Section, Table
from cohortwise.reporting.figures.curves import LinePanel, Series, draw_lines
from cohortwise.reporting.figures.rows import MOST_ROWS, draw_shares, rows_height
from cohortwise.reporting.figures.selection import (
    draw_boruta,
    draw_correlations,
    draw_overlap,
    draw_path,
)
from cohortwise.reporting.names import Names, uncapitalised
from cohortwise.reporting.wording import capitalised, fixed, percent, plural

_MOST_STABLE = 30
_MOST_CORRELATED = 25


def selection_section(development: Development, ranked: list[str], names: Names) -> Section:
    selection, offered = development.selection, len(development.cleaning.candidates)
    if selection.steps:
        text = f"Selection kept {len(selection.selected)} of {plural(offered, 'candidate')}: "
        text += f"{names.in_sentence(selection.selected, 12)}."
        steps = [[step, f"{left:,}"] for step, left in selection.steps]
        header = ["Step", "Predictors left"]
        blocks: list[Block] = [
            Paragraph(text),
            Table("selection", "Steps of selection.", header, steps),
        ]
    else:
        text = "The study does not select among predictors, so the model uses every candidate."
        blocks = [Paragraph(text)]
    blocks += [_path(method, path, names) for method, path in selection.paths.items()]
    if selection.boruta:
        blocks.append(_boruta(selection.boruta, names))
    if len(selection.chosen_by) > 1:
        chosen = {names.label(method): each for method, each in selection.chosen_by.items()}
        caption = "Overlap of the predictors that each method chose."
        height = 2.0 if len(chosen) == 2 else 2.7
        blocks.append(Figure("overlap", caption, partial(draw_overlap, chosen=chosen), height, 3.3))
    if selection.ranks is not None:
        blocks.append(_ranks(selection, selection.ranks, names))
    if selection.stability is not None:
        blocks.append(
            _stability(selection.stability, development.study.selection.min_frequency, names)
        )
    if selection.pruned is not None:
        blocks.append(_pruned(selection.pruned, names))
    if selection.votes is not None:
        blocks.append(_votes(selection.votes, names))
    if selection.reduction is not None:
        blocks.append(_reduction(selection.reduction, names))
    blocks.append(_predictors(development, ranked, names))
    matrix = development.description.correlations
    if len(shown := [name for name in ranked[:_MOST_CORRELATED] if name in matrix.index]) > 2:
        labelled = matrix.loc[shown, shown].rename(index=names.label)
        scale = f"{capitalised(development.study.selection.correlation)} correlation"
        side = min(2.0 + 0.22 * len(shown), 6.2)
        blocks.append(
            Figure(
                "correlations",
                "Correlations among the model's predictors in the training set.",
                partial(draw_correlations, matrix=labelled, scale=scale),
                height=side,
                width=side + 0.5,
                note=f"The {len(shown)} most important are shown." * (len(shown) < len(matrix)),
            )
        )
    return Section("Predictors and their selection", blocks)


def _path(method: str, path: PenaltyPath, names: Names) -> Figure:
    marks = {"λ min": path.penalty_min, "λ 1-SE": path.penalty_1se}
    mixing = f" at its best mixing ratio, {path.l1_ratio:g}" * (method != "lasso")
    return Figure(
        f"{method}_path",
        f"Path of the {uncapitalised(names.label(method))}{mixing}.",
        partial(draw_path, coefficients=path.coefficients, deviance=path.deviance, marks=marks),
        height=3.3,
        note="(A) Each line is a candidate; the strongest are named. (B) Mean and standard error "
        "over folds. The dashed lines mark the penalty with the least deviance (λ min) and the "
        "largest within one standard error of it (λ 1-SE).",
    )


def _boruta(run: BorutaRun, names: Names) -> Figure:
    fifths = [0, 0.25, 0.5, 0.75, 1]
    spreads = (
        run.history[run.history.median().sort_values(ascending=False).index].quantile(fifths).T
    )
    shown = spreads.head(MOST_ROWS - 7)
    boxes = [
        (names.label(str(column)), run.decisions[str(column)], list(spread))
        for column, spread in shown.iterrows()
    ]
    boxes.append(("Best shadow", "shadow", list(run.shadows["max"].quantile(fifths))))
    boxes.sort(key=lambda box: -box[2][2])
    tally = run.decisions.value_counts()
    decided = ", ".join(f"{number} {decision}" for decision, number in tally.items())
    return Figure(
        "boruta",
        f"Boruta's importance of each candidate over {len(run.history)} iterations: {decided}.",
        partial(draw_boruta, boxes=boxes),
        height=rows_height(len(boxes)),
        note="Shadows are shuffled copies of the candidates. Boxes are the median and quartiles, "
        "and lines the range. A tentative candidate is chosen if its median beats the best "
        "shadow's." + f" The top {len(shown)} are shown." * (len(shown) < len(spreads)),
    )


def _ranks(selection: Selection, ranks: pd.DataFrame, names: Names) -> Table:
    methods = list(selection.chosen_by)
    is_vote = len(methods) > 1
    rows = [
        [
            names.label(str(column)),
            *(fixed(row[method], 0) for method in methods),
            *[fixed(row["borda"], 0)] * is_vote,
            "Yes" if column in selection.selected else "No",
        ]
        for column, row in ranks.dropna(subset=methods, how="all").iterrows()
    ]
    header = ["Candidate", *map(names.label, methods), *["Borda points"] * is_vote, "In the model"]
    note = "1 is best, and a dash means that the method did not choose the candidate."
    return Table("ranks", "Rank of the candidates by each method.", header, rows, note)


def _stability(shares: "pd.Series[float]", limit: float, names: Names) -> Figure:
    shown = shares.nlargest(_MOST_STABLE)
    draw = partial(
        draw_shares,
        labels=[names.label(column) for column in shown.index],
        shares={"LASSO": list(shown)},
        axis="Bootstrap samples in which the LASSO kept it",
        limit=limit,
    )
    note = f"The dashed line is the {percent(limit, 0)} that a candidate needed."
    return Figure("stability", "Stability of selection.", draw, rows_height(len(shown)), note=note)


def _pruned(pruned: pd.DataFrame, names: Names) -> Table:
    rows = [[names.label(a), names.label(b), fixed(r)] for a, b, r in pruned.to_numpy()]
    caption = "Candidates that were dropped for their correlation with another."
    return Table("pruned", caption, ["Dropped", "Kept", "Correlation"], rows, text_columns=2)


def _votes(votes: pd.DataFrame, names: Names) -> Table:
    marks = {"significant": "Under the limit on p", "kept": "In the model"}
    marks = {key: title for key, title in marks.items() if key in votes}
    rows = [
        [names.label(str(name)), str(row["votes"]), *("Yes" if row[k] else "No" for k in marks)]
        for name, row in votes.iterrows()
    ]
    return Table(
        "votes",
        "The number of imputed sets in which each candidate was chosen.",
        ["Candidate", "Votes", *marks.values()],
        rows,
        note="The p-values only serve to select. They are not shown, because these same patients "
        "chose the candidates." * ("significant" in votes),
    )


def _reduction(curves: pd.DataFrame, names: Names) -> Figure:
    groups = dict(list(curves.groupby("algorithm", sort=False)))
    aucs = [
        Series(names.label(str(name)), list(each["features"]), list(each["auc"]))
        for name, each in groups.items()
    ]
    first = next(iter(groups.values()))
    measures = [key for key in first.columns if key in METRICS]
    of_first = [Series(METRICS[k].label, list(first["features"]), list(first[k])) for k in measures]
    plots = [
        LinePanel("Each algorithm", aucs, "Number of predictors", "Cross-validated AUC"),
        LinePanel(aucs[0].name, of_first, "Number of predictors", "Cross-validated value"),
    ]
    caption = "Performance as the predictors with the least SHAP importance are removed."
    note = "The threshold is the event rate. The curves guide selection, and validate nothing."
    return Figure("reduction", caption, partial(draw_lines, plots=plots), height=2.8, note=note)


def _predictors(development: Development, ranked: list[str], names: Names) -> Table:
    vif = development.description.vif
    timing = {
        "in_window": "In the window",
        "assumed_time": "In the window, at an assumed time",
        "assumed_preexisting": "In the window, or assumed on arrival",
        "after_window": "After the window",
    }
    is_timed = any(names.inputs[name].known for name in ranked)
    header = ["Predictor", "Column", *["Known"] * is_timed]
    rows = [
        [
            names.with_unit(name),
            name,
            *[timing.get(names.inputs[name].known, "")] * is_timed,
            ">100" if vif[name] > 100 else fixed(vif[name], 1),
        ]
        for name in ranked
    ]
    return Table(
        "all_predictors",
        f"Each predictor's column{', its timing' * is_timed} and its collinearity.",
        [*header, "VIF"],
        rows,
        note="VIF, variance inflation factor; above 5, a predictor largely repeats the others.",
        text_columns=len(header),
    )
