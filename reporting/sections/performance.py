"""How one model does in several sets of patients."""

import math
from collections.abc import Callable, Iterable, Mapping
from functools import partial

from cohortwise.modeling.privacy.patients import patients_in
from cohortwise.modeling.statistics.estimates import Estimate
from cohortwise.modeling.statistics.performance import Performance
from cohortwise.modeling.statistics.thresholds import RATES
from cohortwise.reporting.disclosure.counts import HIDDEN, SMALL, count, count_of, splits_small
from cohortwise.reporting.disclosure.tables import spaced_points
from cohortwise.reporting.document import Block, Figure, Paragraph, Table
from cohortwise.reporting.figures.curves import (
    Calibration,
    draw_calibration,
    draw_decisions,
    draw_discrimination,
    draw_radar,
)
from cohortwise.reporting.sections.cells import (
    AUC_NOTE,
    RATE_HEADER,
    RATES_NOTE,
    with_ci,
    withheld_at,
)
from cohortwise.reporting.wording import NOT_AVAILABLE, fixed, interval, listed, p_value, percent

Sets = Mapping[str, Performance]

_TABLE_THRESHOLDS = (0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.5, 0.6, 0.7)
_MEASURES: dict[str, Callable[[Performance], str]] = {
    "AUC": lambda p: with_ci(p.auc, 3),
    "Average precision": lambda p: with_ci(p.average_precision, 3),
    "Brier score": lambda p: interval(p.brier, *p.brier_ci, 3),
    "Mean predicted risk": lambda p: percent(p.mean_risk),
    "Calibration in the large": lambda p: with_ci(p.calibration_in_the_large),
    "Calibration slope": lambda p: with_ci(p.calibration_slope),
    "Intercept, fitted with the slope": lambda p: with_ci(p.calibration_intercept),
    "Expected over observed events": lambda p: with_ci(p.expected_over_observed),
    "ICI": lambda p: fixed(p.ici, 3),
    "ICI over 20 groups": lambda p: fixed(p.ici_binned, 3),
    "E50": lambda p: with_ci(p.e50, 3),
    "E90": lambda p: with_ci(p.e90, 3),
    "Hosmer–Lemeshow χ² (p)": lambda p: _test(p.hosmer_lemeshow.statistic, p.hosmer_lemeshow.p, 1),
    "Spiegelhalter z (p)": lambda p: _test(p.spiegelhalter.z, p.spiegelhalter.p, 2),
}


def _test(statistic: float, p: float, decimals: int) -> str:
    return NOT_AVAILABLE if math.isnan(p) else f"{fixed(statistic, decimals)} ({p_value(p)})"


def clustering_note(sets: Sets) -> str:
    note = "Intervals and tests allow for patients with several rows."
    if sampled := [title for title, each in sets.items() if each.by_site]:
        where = f" ({listed(sampled)})" * (len(sampled) < len(sets))
        note += (
            f" They also allow for differences between sites{where}, except that of the AUC, "
            "which describes these very sites."
        )
    if any(math.isnan(each.spiegelhalter.p) for each in sets.values()):
        note += " An interval or test that is not valid for cross-validated risks is left out."
    return note


def size_title(sizes: Iterable[int]) -> str:
    return "Rows" if any(patients_in(rows) < rows for rows in sizes) else "Patients"


def has_few_events(performance: Performance) -> bool:
    """Then the steps of its curves would show how few, and where each patient stands."""
    return splits_small(performance.events, performance.n)


def measure_rows(sets: Sets) -> list[list[str]]:
    return [[name, *(measure_of(each, name) for each in sets.values())] for name in _MEASURES]


def measure_of(performance: Performance, name: str) -> str:
    """Most measures depend on the event rate, and so would give a few events away."""
    is_safe = name in ("AUC", "Calibration slope") or not has_few_events(performance)
    return _MEASURES[name](performance) if is_safe else HIDDEN


def performance_blocks(sets: Sets, threshold: float) -> list[Block]:
    """`sets` are keyed by their titles."""
    blocks: list[Block] = [_measures(sets, threshold)]
    drawn = {title: each for title, each in sets.items() if not has_few_events(each)}
    if undrawn := [title for title in sets if title not in drawn]:
        reason = f"fewer than {SMALL} patients had one of the outcomes"
        blocks.append(Paragraph(f"No curves are drawn for {listed(undrawn)}, where {reason}."))
    if drawn:
        colours = {title: colour for colour, title in enumerate(drawn)}
        caption = "Calibration of the model as it was developed."
        blocks += [
            _discrimination(drawn),
            calibration_figure("calibration", caption, drawn, colours),
        ]
        blocks += [_decisions(drawn, threshold), *_radar(drawn), *_thresholds(drawn)]
    return blocks


def _measures(sets: Sets, threshold: float) -> Table:
    rows = [
        [size_title(each.n for each in sets.values()), *(count(each.n) for each in sets.values())],
        ["Events", *(count_of(each.events, each.n) for each in sets.values())],
        *measure_rows(sets),
    ]
    points = [each.at_threshold for each in sets.values() if each.at_threshold]
    if len(points) == len(sets):
        rows.append([f"At the model's threshold, a risk of {percent(threshold)}"])
        for title, name in zip(RATE_HEADER, RATES, strict=True):
            cells = (withheld_at(at).get(name) or with_ci(getattr(at, name)) for at in points)
            rows.append([title, *cells])
        benefits = (HIDDEN if withheld_at(at) else with_ci(at.net_benefit, 3) for at in points)
        rows.append(["Net benefit", *benefits])
    return Table(
        "performance",
        "Performance of the model as it was developed, with 95% confidence intervals.",
        ["Measure", *sets],
        rows,
        note=f"{AUC_NOTE} Calibration in the large is ideally 0, and negative when risks are too "
        "high. The slope is ideally 1, and below 1 when risks are too extreme. ICI, E50 and E90 "
        "are the mean, median and 90th centile of the gap between predicted and smoothed observed "
        f"risk. {clustering_note(sets)} {RATES_NOTE}",
    )


def _discrimination(sets: Sets) -> Figure:
    def titled(title: str, measure: str, estimate: Estimate) -> str:
        return f"{title}: {measure} {with_ci(estimate, 3)}"

    draw = partial(
        draw_discrimination,
        roc={titled(title, "AUC", each.auc): each.curves.roc for title, each in sets.items()},
        precision_recall={
            titled(title, "AP", each.average_precision): each.curves.precision_recall
            for title, each in sets.items()
        },
    )
    note = f"{AUC_NOTE} AP, average precision; PPV, positive predictive value."
    return Figure("roc", "Discrimination of the model.", draw, 3.3 + 0.15 * len(sets), note=note)


def calibration_figure(name: str, caption: str, sets: Sets, colours: Mapping[str, int]) -> Figure:
    curves = {
        title: Calibration(
            each.curves.calibration_smooth,
            each.curves.calibration_bins,
            f"In the large {fixed(each.calibration_in_the_large.estimate)}\n"
            f"Slope {fixed(each.calibration_slope.estimate)}\nICI {fixed(each.ici, 3)}",
            colours[title],
        )
        for title, each in sets.items()
    }
    columns = len(sets) if len(sets) <= 3 else 2 if len(sets) == 4 else 3
    return Figure(
        name,
        caption,
        partial(draw_calibration, sets=curves, columns=columns),
        height=min(-(-len(sets) // columns) * (2.4 if columns == 3 else 2.95), 8.2),
        width=3.4 if columns == 1 else 6.7,
        note="The line is the smoothed observed risk; perfect calibration is dashed. "
        "Dots are tenths of predicted risk with 95% intervals, joined where they hold "
        "small counts.",
    )


def _decisions(sets: Sets, threshold: float) -> Figure:
    curves = {title: {"Model": each.curves.decision} for title, each in sets.items()}
    return Figure(
        "decision_curves",
        "Decision curves.",
        partial(draw_decisions, curves=curves, threshold=threshold),
        height=min(2.5 * -(-len(sets) // 2), 8.2),
        width=3.4 if len(sets) == 1 else 6.7,
        note="The model helps at the thresholds where its curve is above both treating all and "
        "treating none. The dotted line is its own threshold.",
    )


def _radar(sets: Sets) -> list[Figure]:
    values = {
        title: [each.auc.estimate, *(getattr(each.at_threshold, name).estimate for name in RATES)]
        for title, each in sets.items()
        if each.at_threshold and not withheld_at(each.at_threshold)
    }
    draw = partial(draw_radar, spokes=["AUC", *RATE_HEADER], values=values)
    caption = "The model at its threshold in each set."
    return [Figure("radar", caption, draw, 2.9, 5.2)] if len(values) > 1 else []


def _thresholds(sets: Sets) -> list[Table]:
    rows = []
    for title, each in sets.items():
        own = []
        listed_points = [at for at in each.thresholds if at.threshold in _TABLE_THRESHOLDS]
        for point in spaced_points(listed_points, beside=each.at_threshold):
            if point.tp + point.fp and point.tn + point.fn:
                cells = [fixed(getattr(point, name).estimate) for name in RATES]
                benefit = fixed(point.net_benefit.estimate, 3)
                own.append([percent(point.threshold, 0), *cells, benefit])
        rows += [[title], *own] if own else []
    note = "Thresholds that flag all or none, or that would give away a small count, are left out."
    caption = "What follows from acting at other thresholds of risk."
    header = ["Threshold", *RATE_HEADER, "Net benefit"]
    return [Table("thresholds", caption, header, rows, note)] if rows else []
