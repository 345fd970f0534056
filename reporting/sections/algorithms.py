"""The comparison of algorithms."""

from functools import partial

import pandas as pd

from cohortwise.modeling.data.set_names import OUT_OF_FOLD, TEST, TRAINING
from cohortwise.modeling.prediction.development import AlgorithmResult, Comparison, Development
from cohortwise.modeling.statistics.estimates import Estimate
from cohortwise.modeling.statistics.metrics import METRICS, RATES
from cohortwise.reporting.document import Block, Figure, Paragraph, Section, Table
from cohortwise.reporting.figures.curves import draw_radar, draw_rivals
from cohortwise.reporting.figures.rows import rows_height
from cohortwise.reporting.figures.selection import draw_fold_scores, draw_p_values
from cohortwise.reporting.names import Names
from cohortwise.reporting.sections.performance import AUC_NOTE, RATES_NOTE
from cohortwise.reporting.wording import (
    capitalised,
    fixed,
    is_masked,
    measure,
    p_value,
    span,
)

_RADAR = ("auc", "accuracy", "f1", "sensitivity", "specificity")
_MOST_ON_RADAR = 5


def algorithms_section(development: Development, names: Names) -> Section:
    comparison = development.comparison
    blocks: list[Block] = [Paragraph(_verdict(comparison, names)), _summary(comparison, names)]
    if len(comparison.summary) > 1:
        blocks.append(_folds(comparison, names))
    if len(comparison.pairwise):
        blocks.append(_heat_map(comparison, names))
    blocks.append(_metrics(comparison, names))
    for number, (name, results) in enumerate(comparison.results.items(), 1):
        if len(results) > 1 and not is_masked(results[comparison.chosen].events):
            blocks.append(_curves(comparison, name, number, names))
    blocks += _radar(comparison, TEST if TEST in development.sets else OUT_OF_FOLD, names)
    if comparison.splits is not None:
        blocks.append(_splits(comparison.splits, comparison, names))
    return Section("Choice of algorithm", blocks)


def algorithm_appendix(comparison: Comparison, names: Names) -> list[Table]:
    tables = [_pairwise(comparison, names)] if len(comparison.pairwise) else []
    if comparison.per_imputation is not None:
        tables.append(_per_imputation(comparison.per_imputation, comparison, names))
    return tables


def _verdict(comparison: Comparison, names: Names) -> str:
    winner, pairs = comparison.winner, comparison.pairwise
    best = fixed(comparison.summary["cv_auc"][winner], 3)
    if len(comparison.summary) == 1:
        return f"{names.label(winner)} was the only algorithm. Its cross-validated AUC was {best}."
    text = f"{capitalised(names.label(winner))} had the highest cross-validated AUC, {best}. "
    if comparison.chosen != winner:
        text += f"The study had named {names.in_sentence([comparison.chosen])}, which was kept. "
    if comparison.tested_in is None:
        return text + (
            "The order may be chance. Folds share their training patients, so a test of it needs "
            "a test set or an external set."
        )
    rivals = pairs[pairs["first"] == winner]
    differs = rivals["p_bonferroni"] < 0.05
    outcomes = {
        "did better than": rivals["second"][differs & (rivals["difference"] > 0)],
        "did worse than": rivals["second"][differs & (rivals["difference"] < 0)],
        "could not be told apart from": rivals["second"][~differs],
    }
    found = [f"{how} {names.in_sentence(whom)}" for how, whom in outcomes.items() if len(whom)]
    return text + (
        f"In {names.within(comparison.tested_in)}, {names.in_sentence([winner])} "
        f"{', and '.join(found)} (DeLong's test at 0.05, with Bonferroni's correction). Results "
        "in test and external sets are shown, but chose nothing."
    )


def _summary(comparison: Comparison, names: Names) -> Table:
    rows = [
        [
            names.label(str(name)) + " (chosen)" * (name == comparison.chosen),
            row["settings"],
            fixed(row["cv_auc"], 3),
            fixed(row["sd"], 3),
        ]
        for name, row in comparison.summary.iterrows()
    ]
    note = "AUC, area under the ROC curve. The mean and SD are over outer folds."
    if len(rows) > 1 and comparison.cv_auc != comparison.summary["cv_auc"][comparison.chosen]:
        rows.append(["The one that each fold chose", "", fixed(comparison.cv_auc, 3), ""])
        note += (
            " The best of several means is partly luck, so the last row is the study's "
            "cross-validated AUC: each fold chose its algorithm without the patients that judge it."
        )
    return Table(
        "algorithms",
        "AUC of each algorithm in nested cross-validation of the training set.",
        ["Algorithm", "Final settings", "Mean AUC", "SD"],
        rows,
        note=note,
        text_columns=2,
    )


def _folds(comparison: Comparison, names: Names) -> Figure:
    aucs = comparison.fold_scores.groupby("algorithm")["auc"]
    scores = {names.label(name): list(aucs.get_group(name)) for name in comparison.summary.index}
    return Figure(
        "algorithms",
        "Cross-validated AUC of each algorithm.",
        partial(draw_fold_scores, scores=scores, axis="AUC"),
        height=rows_height(len(scores)),
        width=5.6,
        note="Each dot is an outer fold, and the diamond is their mean.",
    )


def _heat_map(comparison: Comparison, names: Names) -> Figure:
    order = comparison.summary.index
    matrices = {
        title: comparison.pairwise.pivot(index="second", columns="first", values=column)
        .reindex(index=order, columns=order)
        .rename(index=names.label)
        for title, column in (("Uncorrected", "p"), ("Bonferroni", "p_bonferroni"))
    }
    return Figure(
        "p_values",
        f"P-values of {_tests(comparison, names)}.",
        partial(draw_p_values, matrices=matrices),
        height=1.3 + 0.24 * len(order),
        note="Shades deepen below 0.05, 0.01 and 0.001. The appendix has the differences.",
    )


def _tests(comparison: Comparison, names: Names) -> str:
    where = names.within(str(comparison.tested_in))
    return f"DeLong's paired tests between the algorithms' AUCs in {where}"


def _measures(result: AlgorithmResult) -> dict[str, Estimate]:
    return {**result.estimates, **{key: result.rates.estimates[key] for key in RATES}}


def _metrics(comparison: Comparison, names: Names) -> Table:
    rows = []
    for name, results in comparison.results.items():
        rows.append([names.set(name) + " (the patients it was fitted to)" * (name == TRAINING)])
        for algorithm, found in zip(results, map(_measures, results.values()), strict=True):
            rows.append([names.label(algorithm), *map(measure, found, found.values())])
    return Table(
        "algorithm_metrics",
        "Performance of every algorithm in every set.",
        ["Algorithm", *(METRICS[key].short or METRICS[key].label for key in found)],
        rows,
        note="Each algorithm is at its own threshold, and in cross-validation at each fold's own. "
        "Those rows pool the folds, so they differ a little from means over folds. Only test and "
        f"external sets give 95% intervals. {AUC_NOTE} AP, average precision; Sens., sensitivity; "
        f"Spec., specificity; Acc., accuracy; {RATES_NOTE}",
    )


def _curves(comparison: Comparison, name: str, number: int, names: Names) -> Figure:
    curves = {
        f"{names.label(algorithm)}, AUC {fixed(each.auc.estimate, 3)}": each
        for algorithm, each in comparison.results[name].items()
    }
    draw = partial(
        draw_rivals,
        roc={label: each.roc for label, each in curves.items()},
        precision_recall={label: each.precision_recall for label, each in curves.items()},
        decision={label: each.decision for label, each in curves.items()},
    )
    return Figure(
        f"algorithm_curves_{number}",
        f"Every algorithm in {names.within(name)}.",
        draw,
        height=2.1 + 0.13 * -(-(len(curves) + 2) // 3),
        note="These are the patients that they were fitted to, which flatters the flexible ones."
        * (name == TRAINING),
    )


def _radar(comparison: Comparison, name: str, names: Names) -> list[Figure]:
    values = {
        names.label(algorithm): [_measures(each)[key].estimate for key in _RADAR]
        for algorithm, each in list(comparison.results[name].items())[:_MOST_ON_RADAR]
        if not is_masked(each.rates.tp)
    }
    draw = partial(draw_radar, spokes=[METRICS[key].label for key in _RADAR], values=values)
    caption = f"The leading algorithms in {names.within(name)}, on five measures."
    return [Figure("algorithm_radar", caption, draw, 2.9, 5.2)] if len(values) > 1 else []


def _splits(splits: pd.DataFrame, comparison: Comparison, names: Names) -> Table:
    keys = ["auc", *RATES]
    means = splits.groupby("algorithm")[keys].mean().loc[comparison.summary.index]
    spread = splits.groupby("algorithm")["auc"].agg(["min", "max"])
    rows = [
        [
            names.label(str(name)),
            fixed(row["auc"], 3),
            span(spread["min"][str(name)], spread["max"][str(name)], 3),
            *(fixed(row[key]) for key in keys[1:]),
        ]
        for name, row in means.iterrows()
    ]
    caption = (
        f"Mean performance over {splits['split'].nunique()} random splits of the training set."
    )
    header = ["Algorithm", "AUC", "Range of AUC", *(each.label for each in RATES.values())]
    return Table("splits", caption, header, rows)


def _per_imputation(aucs: pd.DataFrame, comparison: Comparison, names: Names) -> Table:
    rows = []
    for name, of_set in aucs.groupby("set", sort=False):
        wide = of_set.pivot(index="algorithm", columns="imputation", values="auc")
        rows.append([names.set(str(name))])
        for algorithm, row in wide.loc[comparison.summary.index].iterrows():
            rows.append([names.label(str(algorithm)), *(fixed(auc, 3) for auc in row)])
    header = ["Algorithm", *(f"Set {number}" for number in wide.columns)]
    return Table("per_imputation", "AUC in each imputed set.", header, rows)


def _pairwise(comparison: Comparison, names: Names) -> Table:
    rows = [
        [
            names.label(row["first"]),
            names.label(row["second"]),
            fixed(row["difference"], 3),
            *(p_value(row[key]) for key in ("p", "p_bonferroni", "p_bh")),
        ]
        for _, row in comparison.pairwise.iterrows()
    ]
    tests = ["p", "Bonferroni", "Benjamini–Hochberg"]
    return Table(
        "pairwise",
        f"{_tests(comparison, names)}.",
        ["First", "Second", "Difference in AUC", *tests],
        rows,
        note="The last two columns correct for the number of pairs. The tests compare the fitted "
        "models, and not what the algorithms would do with other training patients.",
        text_columns=2,
    )
