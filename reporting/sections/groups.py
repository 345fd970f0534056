"""Performance by hospital, by period and in subgroups."""

import math
from collections.abc import Mapping, Sequence
from functools import partial

from cohortwise.modeling.statistics.estimates import UNKNOWN, Estimate
from cohortwise.modeling.statistics.metrics import BY_GROUP
from cohortwise.modeling.validation.results import ByPeriod, SubgroupLevel, Subgroups
from cohortwise.modeling.validation.sites import AcrossSites, GroupPerformance
from cohortwise.reporting.document import Block, Figure, Paragraph, Table
from cohortwise.reporting.figures.rows import (
    MOST_ROWS,
    ForestPanel,
    ForestRow,
    draw_bars,
    draw_forest,
    rows_height,
)
from cohortwise.reporting.inline import see
from cohortwise.reporting.names import Names
from cohortwise.reporting.wording import (
    NOT_AVAILABLE,
    capitalised,
    count,
    fixed,
    is_masked,
    listed,
    masking_note,
    plural,
    pooling_note,
    span,
    with_ci,
)

_HEADER = ("Events", *(each.label for each in BY_GROUP.values()))
_PANELS = [ForestPanel(m.label, m.axis[0], m.axis[1:]) for m in BY_GROUP.values() if m.axis]
_CHANCE = "Among many subgroups, some differ by chance alone."
_PREDICTION = "A prediction interval is given only where the spread between sites is well measured."
_MOST_NAMED = 5
_MOST_RANKED_GROUPS = 6
_RANKED_PREDICTORS = 8


def _note() -> str:
    return (
        "Intervals are 95% confidence intervals. A dash means too few events to judge. "
        + masking_note()
    )


def _estimates(group: GroupPerformance) -> list[Estimate]:
    return [group.estimates[key] for key in BY_GROUP]


def _row(group: GroupPerformance, indent: str = "") -> list[str]:
    sizes = count(group.n), count(group.events)
    return [indent + capitalised(group.name), *sizes, *map(with_ci, _estimates(group))]


def _forest(name: str, caption: str, rows: Sequence[ForestRow], note: str) -> Figure:
    draw = partial(draw_forest, rows=rows, columns=_PANELS)
    note = f"Lines are 95% confidence intervals, cut off at the edge of the panel. {note}"
    return Figure(name, caption, draw, rows_height(len(rows)), note=note)


def site_blocks(name: str, setting: str, across: AcrossSites, names: Names) -> list[Block]:
    """The text, plot and table of sites. `setting` ends a sentence, as "in eICU" does."""
    judged = [group for group in across.sites if not group.too_few]
    text = (
        f"{capitalised(setting)}, all {plural(across.count, 'site')} count towards the overall and "
        f"pooled figures. Of these, {len(judged) or 'none'} had enough patients with each outcome "
        f"(at least {across.min_events}) for figures of their own."
    )
    if across.overall.too_few:
        return [Paragraph(f"The sites {setting} have too few events to be judged.")]
    if across.auc:
        text += f" Within sites, the pooled AUC was {with_ci(across.auc.mean)}"
        if math.isfinite(across.auc.prediction[0]):
            text += f", and a new site can expect {span(*across.auc.prediction)}"
        text += "."
    if across.miscalibrated:
        text += f" Risks were {miscalibrated_in_words(across)}."
    largest = sorted(judged, key=lambda group: 0 if is_masked(group.n) else -group.n)[
        : MOST_ROWS - 2
    ]
    plotted = [
        ForestRow(f"{_site(group.name)} (n = {count(group.n)})", _estimates(group))
        for group in largest
    ]
    rows = [_row(group) for group in across.sites if judged]
    rows.append(["All sites together", "", "", *map(with_ci, _estimates(across.overall))])
    pools = across.pooled.values()
    if any(pools):
        means = [pool.mean if pool else UNKNOWN for pool in pools]
        ranges = [Estimate(math.nan, *pool.prediction) if pool else UNKNOWN for pool in pools]
        plotted.append(ForestRow("Pooled", means, "pooled"))
        if any(math.isfinite(each.ci_low) for each in ranges):
            plotted.append(ForestRow("Expected at a new site", ranges, "range"))
        varied = [f"{fixed(pool.i2_percent, 0)}%" if pool else NOT_AVAILABLE for pool in pools]
        rows += [
            ["Pooled by random effects"],
            ["The average site", "", "", *map(with_ci, means)],
            ["95% prediction interval", "", "", *(span(*each.interval) for each in ranges)],
            ["Heterogeneity, I²", "", "", *varied],
        ]
    caption = f"Performance by site {setting}."
    blocks: list[Block] = [Paragraph(text)]
    if len(judged) > 1:
        note = "The thick line is the 95% prediction interval. " * (plotted[-1].kind == "range")
        note += f"The {len(largest)} largest sites are drawn." * (len(largest) < len(judged))
        blocks.append(_forest(name, caption, plotted, note))
    return [
        *blocks,
        Table(
            name,
            caption,
            ["Site", capitalised(names.noun), *_HEADER],
            rows,
            f"{_note()} {_PREDICTION}",
        ),
    ]


def miscalibrated_in_words(across: AcrossSites) -> str:
    """Follows "risks were"."""
    sides: dict[str, list[str]] = {}
    for site in across.miscalibrated:
        sides.setdefault(site.risks, []).append(_site(site.name))
    return ", and ".join(f"{side} at {listed(sites, _MOST_NAMED)}" for side, sites in sides.items())


def _site(name: str) -> str:
    return "Site " * name.isdigit() + capitalised(name)


def period_tables(by_period: ByPeriod, setting: str, names: Names) -> list[Table]:
    header = ["Period", capitalised(names.noun), *_HEADER]
    rows = [_row(group) for group in by_period.periods]
    tables = [Table("periods", f"Performance by period {setting}.", header, rows, _note())]
    if by_period.latest:
        caption = "Temporal validation: another model, developed on the earlier periods alone."
        note = "It was tested on all the development set's patients of the latest periods."
        tables.append(Table("temporal", caption, header, [_row(by_period.latest)], note))
    return tables


def subgroup_blocks(sets: Mapping[str, Sequence[Subgroups]], names: Names) -> list[Block]:
    """The text, plot and table of each set's subgroups, keyed by how the set follows "in"."""
    blocks: list[Block] = []
    for number, (whose, columns) in enumerate(sets.items(), 1):
        rows, plotted = [], []
        for subgroups in columns:
            rows.append([heading := names.with_unit(subgroups.column)])
            plotted += [ForestRow(heading)] * bool(_judged(subgroups))
            for level in subgroups.levels:
                group = level.performance
                rates = [UNKNOWN] * 2 if group.too_few else [level.sensitivity, level.specificity]
                rows.append([*_row(group, "  "), *(fixed(each.estimate) for each in rates)])
                if not group.too_few:
                    plotted.append(ForestRow(capitalised(group.name), _estimates(group)))
        caption = f"Performance in subgroups in {whose}."
        if plotted:
            blocks.append(Paragraph(f"{subgroups_in_words(columns, whose, names)}."))
            blocks.append(_forest(f"subgroups_{number}", caption, plotted[:MOST_ROWS], _CHANCE))
            header = ["Subgroup", capitalised(names.noun), *_HEADER, "Sens.", "Spec."]
            note = "Patients are classified for sensitivity and specificity as in the whole set"
            note += f"{see('Table performance')}. {_note()} {pooling_note()}"
            blocks.append(Table(f"subgroups_{number}", caption, header, rows, note))
    return blocks


def _judged(subgroups: Subgroups) -> list[SubgroupLevel]:
    return [level for level in subgroups.levels if not level.performance.too_few]


def subgroups_in_words(columns: Sequence[Subgroups], whose: str, names: Names) -> str:
    """One sentence without its full stop, or none."""
    judged = [
        (level.performance, subgroups.column)
        for subgroups in columns
        for level in _judged(subgroups)
    ]
    if not judged:
        return ""
    group, column = min(judged, key=lambda pair: pair[0].auc.estimate)
    return (
        f"In {whose}, the lowest AUC among subgroups with enough events was "
        f"{with_ci(group.auc)}, for “{names.with_unit(column)}: {group.name}”"
    )


def subgroup_rankings(columns: Sequence[Subgroups], whose: str, names: Names) -> list[Block]:
    """Every subgroup's leading predictors as a table, and the first few as bars."""
    ranked = {
        f"{names.label(subgroups.column)}: {level.performance.name}": [
            each for each in level.importance if each.column != subgroups.column
        ]
        for subgroups in columns
        for level in _judged(subgroups)
        if len(level.importance) > 1
    }
    if not ranked:
        return []
    paired = [
        f"{names.label(subgroups.column)}: {level.performance.name}"
        for subgroups in columns
        if len(levels := [level for level in _judged(subgroups) if len(level.importance) > 1]) == 2
        for level in levels
    ]
    bars = {
        title: [(names.label(e.column), e.mean_abs) for e in ranked[title][:_RANKED_PREDICTORS]]
        for title in paired[:_MOST_RANKED_GROUPS]
    }
    rows = [
        [title, "; ".join(names.label(each.column) for each in importance[:5])]
        for title, importance in ranked.items()
    ]
    caption = f"The most important other predictors within subgroups in {whose}."
    header = ["Subgroup", "By mean absolute SHAP value, the largest first"]
    table = Table("subgroup_importance", caption, header, rows, text_columns=2)
    if not bars:
        return [table]
    draw = partial(draw_bars, bars=bars, axis="Mean absolute SHAP value")
    height = len(bars) // 2 * rows_height(max(map(len, bars.values())))
    return [Figure("subgroup_importance", caption, draw, height), table]
