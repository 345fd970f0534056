"""Simpler comparators, sensitivity analyses, and what the future added to the AUC."""

from collections.abc import Sequence
from functools import partial
from itertools import groupby

from cohortwise.modeling.data.set_names import INTERNAL
from cohortwise.modeling.validation.results import (
    Comparison,
    Course,
    Evidence,
    RankAgreement,
    Timing,
    Variant,
)
from cohortwise.reporting.document import Block, Figure, Paragraph, Section, Table
from cohortwise.reporting.figures.curves import LinePanel, Series, draw_lines, draw_rivals
from cohortwise.reporting.figures.rows import ForestPanel, ForestRow, draw_forest, rows_height
from cohortwise.reporting.names import Names
from cohortwise.reporting.wording import (
    NOT_AVAILABLE,
    fixed,
    listed,
    p_value,
    percent,
    size_title,
    with_ci,
)

_ROUNDED = "Sizes are rounded."


def comparators_section(evidence: Evidence, threshold: float, names: Names) -> Section:
    blocks: list[Block] = []
    if not evidence.comparisons:
        return Section("Against simpler models", blocks)
    sets = {INTERNAL: evidence.internal} | {n: e.as_is for n, e in evidence.external.items()}
    gains = evidence.comparisons[0].net_benefit
    at = min(range(len(gains)), key=lambda index: abs(gains[index].threshold - threshold))
    judged = evidence.comparisons
    rows = []
    for number, (name, own) in enumerate(sets.items(), 1):
        rivals = [each for each in judged if each.set == name]
        if not rivals:
            continue
        rows += [[names.set(name)], ["The model", with_ci(own.auc, 3), "", "", ""]]
        for each in rivals:
            gap = each.auc_difference
            cells = [with_ci(each.performance.auc, 3), with_ci(gap.difference, 3), p_value(gap.p)]
            rows.append([_title(each), *cells, with_ci(each.net_benefit[at].difference, 3)])
        draw = partial(
            draw_rivals,
            roc={"The model": own.curves.roc} | {_title(each): each.roc for each in rivals},
            precision_recall={},
            decision={"The model": own.curves.decision} | {_title(e): e.decision for e in rivals},
        )
        caption = f"The model against simpler ones in {names.within(name)}."
        blocks.append(Figure(f"comparators_{number}", caption, draw, 3.1 + 0.08 * len(rivals)))
    made_of = {each.name: each.columns for each in evidence.comparisons if len(each.columns) > 1}
    table = Table(
        "comparators",
        "The model against simpler ones, in the same patients.",
        [
            "Model",
            "AUC",
            "Gain in AUC",
            "p",
            f"Gain in net benefit at {percent(gains[at].threshold, 0)}",
        ],
        rows,
        note="Gains are the model's over the comparator, with 95% confidence intervals and "
        "DeLong's paired test. "
        + " ".join(f"{name}: {names.in_sentence(used, 12)}." for name, used in made_of.items()),
    )
    lead = Paragraph(_unbeaten(judged, names))
    return Section("Against simpler models", [lead, table, *blocks] if rows else [])


def _unbeaten(comparisons: Sequence[Comparison], names: Names) -> str:
    sentences = []
    for name in dict.fromkeys(each.set for each in comparisons):
        rivals = [each for each in comparisons if each.set == name]
        level = [f"“{_title(e)}”" for e in rivals if not e.auc_difference.difference.ci_low > 0]
        finding = "clearly higher than that of every comparator"
        if level:
            finding = f"not clearly higher than that of {listed(level)}"
        sentences.append(f"In {names.within(name)}, the model's AUC was {finding}.")
    return " ".join(sentences)


def _title(comparison: Comparison) -> str:
    return comparison.name + ", refitted in this set" * comparison.fitted.startswith("within")


def sensitivity_section(evidence: Evidence, names: Names) -> Section:
    blocks: list[Block] = []
    size = size_title([evidence.internal.n, *(each.as_is.n for each in evidence.external.values())])
    if evidence.timing:
        blocks.append(
            Section(
                "How much of the AUC came from the future", _timing(evidence.timing, size, names)
            )
        )
    if windows := [each for each in evidence.variants if each.kind == "window" and each.results]:
        text = "The model was refitted on features from each window, in the same patients."
        blocks.append(
            Section(
                "Length of the window",
                [Paragraph(text), *_variants("windows", "window", windows, size, names)],
            )
        )
    if others := [each for each in evidence.variants if each.kind != "window" and each.results]:
        text = "Each analysis refits the chosen algorithm with one thing changed."
        own = [
            Paragraph(text),
            *_variants("sensitivity", "sensitivity analysis", others, size, names),
        ]
        blocks.append(Section("Other outcomes, patients and imputations", own))
    if evidence.variants:
        blocks.append(
            Section("Whether the same predictors lead", [_rankings(evidence.variants, names)])
        )
    for number, (_, courses) in enumerate(groupby(evidence.courses, lambda each: each.label), 1):
        blocks.append(Section("Hour by hour", [_courses(number, list(courses), names)]))
    return Section("Sensitivity analyses", blocks)


def _auc_forest(name: str, caption: str, rows: list[ForestRow]) -> Figure:
    draw = partial(draw_forest, rows=rows, columns=[ForestPanel("AUC (95% confidence interval)")])
    return Figure(name, caption, draw, rows_height(len(rows)))


def _timing(timing: Timing, size: str, names: Names) -> list[Block]:
    rows, plotted = [], []
    for each in timing.results:
        gap = each.from_the_future
        aucs = [with_ci(auc, 3) for auc in (each.as_published, each.as_known, gap.difference)]
        rows.append([names.set(each.set), f"{each.n:,}", *aucs, p_value(gap.p)])
        plotted += [
            ForestRow(names.set(each.set)),
            ForestRow("Timed as published", [each.as_published], "pooled"),
            ForestRow("As known at the time", [each.as_known]),
        ]
    text = (
        "Published studies often use values that were recorded after the moment of prediction. The "
        "model was fitted twice, on the same patients, outcome and split: with features timed as "
        "published, and with only what was known when the window ended. "
    )
    text += "Candidates that gain from the future are included even if the main model lacks them. "
    if timing.changed:
        text += f"The two differ in {names.in_sentence(timing.changed, 8)}."
    else:
        text += "None of the predictors differs between the two."
    header = ["Set", size, "As published", "As known at the time", "From the future", "p"]
    caption = "AUC with features timed as published and as known at the time."
    note = f"With 95% confidence intervals and DeLong's paired test. {_ROUNDED}"
    return [
        Paragraph(text),
        _auc_forest("timing", caption, plotted),
        Table("timing", caption, header, rows, note),
    ]


def _variants(
    name: str, noun: str, variants: Sequence[Variant], size: str, names: Names
) -> list[Block]:
    rows, plotted = [], []
    for whose in dict.fromkeys(result.set for each in variants for result in each.results):
        rows.append([names.set(whose)])
        plotted.append(ForestRow(names.set(whose)))
        for variant in variants:
            for result in (each for each in variant.results if each.set == whose):
                found, gap = result.performance, result.auc_difference
                rows.append(
                    [
                        variant.name,
                        f"{found.n:,}",
                        NOT_AVAILABLE if found.too_few else f"{found.events:,}",
                        with_ci(found.auc, 3),
                        with_ci(gap.difference, 3) if gap and not found.too_few else NOT_AVAILABLE,
                        with_ci(found.calibration_slope),
                    ]
                )
                plotted.append(ForestRow(variant.name, [found.auc]))
    header = [
        "Analysis",
        size,
        "Events",
        "AUC",
        "Against the main model",
        "Calibration slope",
    ]
    note = (
        "The difference in AUC is paired, on the patients whom both score and this analysis's "
        f"outcome. Intervals are 95% confidence intervals. {_ROUNDED}"
    )
    figure = _auc_forest(name, f"AUC in each {noun}.", plotted)
    return [figure, Table(name, f"Performance in each {noun}.", header, rows, note)]


def _rankings(variants: Sequence[Variant], names: Names) -> Table:
    def holds(ranking: RankAgreement) -> str:
        return "Yes" if ranking.holds else "No"

    rows = [
        [
            each.name,
            "; ".join(names.label(leader.column) for leader in each.importance[:3]),
            fixed(each.ranking.spearman),
            holds(each.ranking),
        ]
        for each in variants
    ]
    return Table(
        "sensitivity_rankings",
        "SHAP ranking in each analysis, against that of the main model.",
        ["Analysis", "Leading predictors", "Rank correlation", "Holds"],
        rows,
        note="A ranking holds if the same three predictors lead and Spearman's correlation is at "
        "least 0.7.",
        text_columns=2,
    )


def _courses(number: int, courses: Sequence[Course], names: Names) -> Figure:
    plots = [
        LinePanel(
            names.set(whose),
            [
                Series(
                    "Event" if c.outcome else "No event",
                    c.hours,
                    c.median,
                    c.lower_quartile,
                    c.upper_quartile,
                )
                for c in courses
                if c.set == whose
            ],
            "Hours from time zero",
            courses[0].label,
        )
        for whose in dict.fromkeys(course.set for course in courses)
    ]
    return Figure(
        f"course_{number}",
        f"{courses[0].label} by outcome: median and quartiles.",
        partial(draw_lines, plots=plots),
        height=2.6 * -(-len(plots) // 2),
        width=4.2 if len(plots) == 1 else 6.7,
    )
