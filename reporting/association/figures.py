"""The figures of one set in an association study."""

import math
from dataclasses import replace
from functools import partial

from cohortwise.modeling.association.results import Analysis
from cohortwise.modeling.association.weighting import UNWEIGHTED
from cohortwise.reporting.association.words import WAYS, Words, p_text
from cohortwise.reporting.document import Figure
from cohortwise.reporting.figures.curves import Series, draw_ratio_curve
from cohortwise.reporting.figures.over_time import draw_incidence, incidence_height
from cohortwise.reporting.figures.propensity import BALANCED, draw_balance, draw_overlap
from cohortwise.reporting.figures.rows import ForestPanel, ForestRow, draw_forest, rows_height
from cohortwise.reporting.names import uncapitalised
from cohortwise.reporting.sections.time_to_event import estimator, time_axis
from cohortwise.reporting.wording import capitalised, count, listed

_MOST_BALANCED = 30
_WIDEST_RATIOS = (0.05, 20.0)


def spline_figure(words: Words, analysis: Analysis) -> list[Figure]:
    if not (spline := analysis.spline):
        return []
    ends = zip(*((each.estimate, *each.interval) for each in spline.ratios), strict=True)
    axes = words.names.with_unit(words.results.exposure.name), capitalised(words.ratio)
    note = (
        f"A restricted cubic spline{_adjusted(words, analysis)}, against the median of "
        f"{spline.reference:g}, with knots at {listed(f'{each:g}' for each in spline.knots)}. The "
        "band is the 95% confidence interval, over the middle 95% of values. For any association, "
        f"{p_text(spline.overall.p)}; for non-linearity, {p_text(spline.nonlinear.p)}."
    )
    caption = f"{axes[1]} of {words.names.outcome_in_sentence} along {words.exposure}"
    draw = partial(draw_ratio_curve, series=Series("", spline.values, *ends), titles=axes)
    return [_figure("spline", caption, words, analysis, draw, 2.9, 4.2, note)]


def incidence_figure(words: Words, analysis: Analysis) -> list[Figure]:
    if not ((timed := words.names.follow_up) and any(each.times for each in analysis.curves)):
        return []
    heads = words.groups(analysis)
    panels = {"": [replace(c, name=head) for c, head in zip(analysis.curves, heads, strict=True)]}
    by = f"{words.bands(analysis)} of " * words.is_number
    by += uncapitalised(words.names.with_unit(words.results.exposure.name))
    note = (
        f"{estimator(timed)} estimates with 95% confidence intervals, not adjusted. They are read "
        "off at fixed times, and joined or ended where a step would describe a few patients."
    )
    note += (
        " Missing exposures were imputed, but the numbers at risk are of those with a recorded one."
    ) * bool(analysis.unrecorded)
    note += f" Log-rank {p_text(analysis.log_rank.p)}." if analysis.log_rank else ""
    draw = partial(
        draw_incidence, panels=panels, x_axis=time_axis(timed), y_axis="Cumulative incidence"
    )
    caption = f"Cumulative incidence of {words.names.outcome_in_sentence} by {by}"
    return [
        _figure("incidence", caption, words, analysis, draw, incidence_height(panels), 4.8, note)
    ]


def subgroups_figure(words: Words, analysis: Analysis) -> list[Figure]:
    if not analysis.subgroups:
        return []
    main, rows = analysis.main, []
    for each in analysis.subgroups:
        test = f" (interaction {p_text(each.adjusted_p)})" * (not math.isnan(each.p))
        rows.append(ForestRow(words.names.label(each.column) + test))
        for level, ratios in zip(each.levels, each.ratios, strict=True):
            label = f"{capitalised(level.name)} ({count(level.events)} / {count(level.n)})"
            rows.append(ForestRow(label, ratios))
    rows.append(ForestRow("All", [main.per_sd] if main.per_sd else main.ratios, "pooled"))
    contrasts = [f"per SD ({words.sd})"] if words.is_number else words.contrasts
    panels = [
        ForestPanel(f"{capitalised(words.names.ratio)}, {each}", 1, _WIDEST_RATIOS, is_ratio=True)
        for each in contrasts
    ]
    note = (
        f"Ratios with 95% confidence intervals{_adjusted(words, analysis)}. In brackets are the "
        f"events and the {words.names.noun}. The "
        "p-values are corrected for their number. A level with too few events has no estimate."
    )
    caption = f"Association of {words.exposure} with {words.names.outcome_in_sentence} by subgroup"
    draw = partial(draw_forest, rows=rows, columns=panels)
    return [_figure("subgroups", caption, words, analysis, draw, rows_height(len(rows)), 6.2, note)]


def propensity_figures(words: Words, analysis: Analysis) -> list[Figure]:
    if not ((found := analysis.propensity) and analysis.main.adjusted_for):
        return []
    gaps = {WAYS[way]: own for way, own in found.balance.items() if way != "att"}
    worst = {n: max(0, *(own[n] for own in gaps.values())) for n in found.balance[UNWEIGHTED]}
    names = sorted(worst, key=lambda name: -worst[name])[:_MOST_BALANCED]
    balance = partial(
        draw_balance,
        labels=list(map(words.names.label, names)),
        gaps={way: [float(own[name]) for name in names] for way, own in gaps.items()},
    )
    note = (
        f"The {len(names)} largest differences. "
        * (len(names) < len(worst))
        + f"Under {BALANCED} (dashed) is usually taken as balanced. A variable with categories "
        "shows its least balanced one."
    )
    counts = dict(zip(words.groups(analysis), found.counts, strict=True))
    overlap = partial(draw_overlap, edges=found.edges, counts=counts)
    about = "The score is the estimated chance of being exposed. Bars of few patients are averaged."
    sizes = rows_height(len(names)) + 0.4, 5.6
    return [
        _figure("balance", "Balance of the adjustments", words, analysis, balance, *sizes, note),
        _figure("overlap", "Overlap of the two groups", words, analysis, overlap, 2.7, 4.2, about),
    ]


def _adjusted(words: Words, analysis: Analysis) -> str:
    columns = words.names.in_sentence(analysis.main.adjusted_for, 8)
    return f", adjusted for {columns}" if columns else ", not adjusted"


def _figure(
    name: str,
    caption: str,
    words: Words,
    analysis: Analysis,
    draw: partial[None],
    height: float,
    width: float,
    note: str,
) -> Figure:
    caption = f"{caption}{words.where(analysis)}."
    return Figure(name + words.suffix(analysis), caption, draw, height, width, note)
