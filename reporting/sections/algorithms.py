"""The comparison of algorithms."""

from collections.abc import Mapping
from functools import partial

import pandas as pd

from cohortwise.modeling.data.set_names import OUT_OF_FOLD, TEST, TRAINING
from cohortwise.modeling.prediction.development import AlgorithmResult, Comparison
from cohortwise.modeling.prediction.results import StudyResults
from cohortwise.modeling.statistics.estimates import Estimate, point
from cohortwise.modeling.statistics.metrics import METRICS, RATES
from cohortwise.reporting.document import Block, Figure, Paragraph, Section, Table
from cohortwise.reporting.figures.curves import draw_radar, draw_rivals
from cohortwise.reporting.figures.rows import rows_height
from cohortwise.reporting.figures.selection import draw_fold_scores, draw_p_values
from cohortwise.reporting.inline import see
from cohortwise.reporting.names import Names
from cohortwise.reporting.sections.algorithm_calibration import algorithm_calibration_blocks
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


def algorithms_section(results: StudyResults, names: Names) -> Section:
    comparison, has_test_set = results.development.comparison, TEST in results.development.sets
    aucs = _cross_validated(comparison, has_test_set)
    blocks: list[Block] = [Paragraph(_verdict(comparison, names))]
    blocks.append(_summary(comparison, aucs, results.cv_auc, has_test_set, names))
    if len(comparison.summary) > 1:
        blocks.append(_folds(comparison, names))
    if len(comparison.pairwise):
        blocks += [_heat_map(comparison, names), _pairwise(comparison, names)]
    blocks.append(_metrics(comparison, aucs, names))
    for number, (name, found) in enumerate(comparison.results.items(), 1):
        if len(found) > 1 and not is_masked(found[comparison.chosen].events):
            blocks.append(_curves(comparison, name, number, aucs, names))
    blocks += algorithm_calibration_blocks(comparison, names)
    blocks += _radar(comparison, TEST if has_test_set else OUT_OF_FOLD, names)
    if comparison.splits is not None:
        blocks.append(_splits(comparison.splits, comparison, names))
    if comparison.per_imputation is not None:
        blocks.append(_per_imputation(comparison.per_imputation, comparison, names))
    return Section("Choice of algorithm", blocks)


def choice_in_words(comparison: Comparison, names: Names) -> str:
    if (compared := len(comparison.summary)) == 1:
        return ""
    text = f"Of {compared} algorithms, {names.in_sentence([comparison.winner])} had "
    text += f"{best_in_words(comparison)} over the folds{see('Table algorithms')}"
    if comparison.chosen != comparison.winner:
        text += f", but {names.in_sentence([comparison.chosen])} had been named in advance"
    return f"{text}."


def best_in_words(comparison: Comparison) -> str:
    by_brier = "cv_brier" in comparison.summary
    return "the lowest mean Brier score" if by_brier else "the highest mean AUC"


def _cross_validated(comparison: Comparison, has_test_set: bool) -> dict[str, float]:
    """Each algorithm's AUC, worked out as the study's own cross-validated AUC is."""
    if has_test_set:
        return {str(name): auc for name, auc in comparison.summary["cv_auc"].items()}
    return {name: each.auc.estimate for name, each in comparison.results[OUT_OF_FOLD].items()}


def _verdict(comparison: Comparison, names: Names) -> str:
    winner, pairs = comparison.winner, comparison.pairwise
    if len(comparison.summary) == 1:
        return f"{capitalised(names.label(winner))} was the only algorithm."
    text = f"{choice_in_words(comparison, names)} "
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
        "did not differ clearly from": rivals["second"][~differs],
    }
    found = [f"{how} {names.in_sentence(whom)}" for how, whom in outcomes.items() if len(whom)]
    return text + (
        f"In {names.within(comparison.tested_in)}, {names.in_sentence([winner])} "
        f"{', and '.join(found)} (AUCs by {names.paired_test}, at 0.05 with Bonferroni's "
        "correction). Results in test and external sets played no part in the choice."
    )


def _summary(
    comparison: Comparison, aucs: Mapping[str, float], study_auc: float, is_mean: bool, names: Names
) -> Table:
    best, by_brier = comparison.summary["cv_auc"].max(), "cv_brier" in comparison.summary
    rows = [
        [
            names.label(str(name)) + " (chosen)" * (name == comparison.chosen),
            row["settings"],
            fixed(aucs[str(name)], 3),
            fixed(row["cv_auc"] - best, 3),
            fixed(row["sd"], 3),
            *([fixed(row["cv_brier"], 4)] if by_brier else []),
        ]
        for name, row in comparison.summary.iterrows()
    ]
    note = f"AUC, area under the ROC curve. The first had {best_in_words(comparison)} over folds."
    note += " The AUC of all folds together can rank the algorithms in another order." * (
        not is_mean
    )
    if set(comparison.chosen_in_folds) != {comparison.chosen}:
        rows.append(
            ["The study: each fold's own choice", "", fixed(study_auc, 3), "", ""] + [""] * by_brier
        )
        note += (
            " The best of several is partly luck, so the last row is the study's cross-validated "
            "AUC: each fold chose its algorithm without the patients that it was tested on."
        )
    header = [
        "Algorithm",
        "Final hyperparameters",
        "Mean AUC" if is_mean else "AUC, all folds together",
    ]
    header += ["Gap to the best mean AUC", "SD over folds"]
    header += ["Brier score"] * by_brier
    caption = "Each algorithm in nested cross-validation of the training data."
    return Table("algorithms", caption, header, rows, note, text_columns=2)


def _folds(comparison: Comparison, names: Names) -> Figure:
    aucs = comparison.fold_scores.groupby("algorithm")["auc"]
    scores = {names.label(name): list(aucs.get_group(name)) for name in comparison.summary.index}
    return Figure(
        "algorithms",
        "The AUC of each algorithm in each outer fold.",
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
        note="Shades deepen below 0.05, 0.01 and 0.001.",
    )


def _tests(comparison: Comparison, names: Names) -> str:
    where = names.within(str(comparison.tested_in))
    return f"{names.paired_test}, between the algorithms' AUCs in {where}"


def _measures(result: AlgorithmResult) -> dict[str, Estimate]:
    return {**result.estimates, **{key: result.rates.estimates[key] for key in RATES}}


def _metrics(comparison: Comparison, aucs: Mapping[str, float], names: Names) -> Table:
    rows = []
    for name, results in comparison.results.items():
        rows.append([names.set(name) + " (apparent performance)" * (name == TRAINING)])
        for algorithm, found in zip(results, map(_measures, results.values()), strict=True):
            if name == OUT_OF_FOLD:
                found["auc"] = point(aucs[algorithm])
            rows.append([names.label(algorithm), *map(measure, found, found.values())])
    return Table(
        "algorithm_metrics",
        "Performance of every algorithm in every set.",
        ["Algorithm", *(METRICS[key].short or METRICS[key].label for key in found)],
        rows,
        note="Each algorithm is at its own threshold, and in cross-validation at each fold's own. "
        "The study's own cross-validated figures allow for the choice of algorithm"
        f"{see('Table algorithms')}. Only test and "
        f"external sets give 95% intervals. {AUC_NOTE} AP, average precision; Sens., sensitivity; "
        f"Spec., specificity; Acc., accuracy; {RATES_NOTE}",
    )


def _curves(
    comparison: Comparison, name: str, number: int, aucs: Mapping[str, float], names: Names
) -> Figure:
    found = comparison.results[name]
    aucs = aucs if name == OUT_OF_FOLD else {n: each.auc.estimate for n, each in found.items()}
    curves = {
        f"{names.label(algorithm)}, AUC {fixed(aucs[algorithm], 3)}": each
        for algorithm, each in found.items()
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
        note="This is apparent performance, which is optimistic for the flexible algorithms."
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
        f"{capitalised(_tests(comparison, names))}.",
        ["First", "Second", "Difference in AUC", *tests],
        rows,
        note="The last two columns correct for the number of pairs. The tests compare the fitted "
        "models, and not what the algorithms would do with other training patients.",
        text_columns=2,
    )
