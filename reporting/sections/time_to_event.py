"""What a report adds for a time to an event."""

import math
from collections.abc import Mapping
from functools import partial

from cohortwise.modeling.data.dataset import SetSummary
from cohortwise.modeling.data.time_to_event import FollowUp
from cohortwise.modeling.prediction.development import Description
from cohortwise.modeling.statistics.performance import Performance
from cohortwise.reporting import references
from cohortwise.reporting.document import Block, Figure, Notice, Paragraph, Table
from cohortwise.reporting.figures.curves import LinePanel, Series, draw_lines
from cohortwise.reporting.figures.over_time import draw_incidence, incidence_height
from cohortwise.reporting.inline import cite, see
from cohortwise.reporting.names import Names, outcome_in_words
from cohortwise.reporting.wording import capitalised, listed, p_value, percent

_MOST_PANELS = 2
_CLEARLY_NOT_PROPORTIONAL = 0.01


def time_axis(timed: FollowUp) -> str:
    return capitalised(timed.unit) + " from the window's end" * timed.from_window_end or timed.time


def follow_up_in_words(timed: FollowUp | None) -> list[str]:
    """For the methods."""
    if not timed:
        return []
    start = "the end of the observation window" if timed.from_window_end else ""
    return [
        f"Time was counted from {start}." * bool(start),
        f"Follow-up was cut at {timed.span}." * math.isfinite(timed.horizon),
        "Patients whose follow-up ended without an event were censored, which we assumed "
        "to be unrelated to their risk.",
        f"We treated {outcome_in_words(timed.competing_label)} as a competing event, so each risk "
        "is a cumulative incidence." * bool(timed.competing_label),
    ]


def other_ends_in_words(summary: SetSummary) -> str:
    if not (timed := summary.follow_up):
        return ""
    ends = summary.other_ends
    parts = [f"{percent(ends['censored'])} were censored"]
    if timed.competing_label:
        parts.append(f"{percent(ends['competing'])} had the competing event")
    when = f"Before {timed.span}" if math.isfinite(timed.horizon) else "In all"
    return f" {when}, {listed(parts)} (rounded)."


def models_in_words(timed: FollowUp | None, algorithms: tuple[str, ...]) -> list[str]:
    if not timed:
        return []
    return [
        "Each algorithm assumed proportional hazards, with Efron's method for ties and a baseline "
        "hazard from the training data.",
        "Each was fitted to the event and to the competing event, and the two cause-specific "
        "hazards were combined into the cumulative incidence." * bool(timed.competing_label),
        "Boosted trees maximised the partial likelihood."
        * bool({"xgboost", "lightgbm"}.intersection(algorithms)),
        "CatBoost took its Poisson form, with the baseline hazard of a Cox regression."
        * ("catboost" in algorithms),
        "We tested proportional hazards by the scaled Schoenfeld residuals of a Cox regression on "
        f"the model's predictors{cite(references.PROPORTIONAL_HAZARDS)}.",
    ]


def measures_in_time(timed: FollowUp) -> str:
    competes = bool(timed.competing_label)
    guide = references.COMPETING_VALIDATION if competes else references.SURVIVAL_VALIDATION
    return (
        f"We assessed the risks at {timed.span}{cite(guide)}. We measured discrimination by "
        "Harrell's and Uno's C and by the time-dependent area under the receiver operating "
        "characteristic curve (AUC), and overall accuracy by the Brier score. The last three were "
        "weighted by the inverse probability of remaining uncensored. "
        + "A patient with the competing event counted as one without the event, as in Wolbers' C. "
        * competes
        + f"We assessed calibration against the {estimator(timed)} risk, by a smoothed curve of "
        "pseudo-observations, the integrated calibration index (ICI), and the calibration in the "
        "large and slope on the complementary log-log scale. We assessed clinical usefulness by "
        f"net benefit{cite(references.DECISION_CURVES)}. Intervals are 95% confidence intervals "
        "(CI), from influence functions."
    )


def curves_over_time(sets: Mapping[str, Performance], names: Names) -> list[Figure]:
    """`sets` are keyed by their titles, and have enough events to be drawn."""
    if not (timed := names.follow_up):
        return []
    figures, titles = [], list(sets)
    for start in range(0, len(titles), _MOST_PANELS):
        panels = {t: sets[t].curves.by_risk_group for t in titles[start : start + _MOST_PANELS]}
        figures.append(
            Figure(
                f"risk_groups_{start // _MOST_PANELS + 1}",
                "Observed risk over time, in groups of predicted risk.",
                partial(
                    draw_incidence,
                    panels=panels,
                    x_axis=time_axis(timed),
                    y_axis="Cumulative incidence",
                ),
                incidence_height(panels),
                4.8,
                note=f"{listed(panels)}. {estimator(timed)} estimates with 95% confidence "
                "intervals. They are read off at fixed times, and joined where a step would "
                "describe a few patients.",
            )
        )
    series = [
        Series(
            title,
            list(aucs),
            *zip(*((e.estimate, *e.interval) for e in aucs.values()), strict=True),
        )
        for title, each in sets.items()
        if len(aucs := each.curves.auc_over_time) > 1
    ]
    by_time = Figure(
        "auc_over_time",
        "The AUC over time.",
        partial(draw_lines, plots=[LinePanel("", series, time_axis(timed), "AUC", 0.5)]),
        2.7,
        4.2,
        note="How well the same risks rank the events that come by each time, with 95% "
        "confidence intervals. Chance is dashed.",
    )
    return figures + [by_time] * bool(series)


def proportional_hazards_blocks(description: Description, names: Names) -> list[Block]:
    if not names.follow_up:
        return []
    if not description.proportional_hazards:
        cause = "A plain Cox regression on these predictors has no unique fit."
        return [Paragraph(cause, "Proportional hazards were not tested.")]
    each, overall = description.proportional_hazards
    rows = [[names.label(str(name)), p_value(p)] for name, p in each.sort_values().items()]
    table = Table(
        "proportional_hazards",
        "Tests of proportional hazards in the training data.",
        ["Predictor", "p"],
        [["All together", p_value(overall)], *rows],
        note="A small p means that the predictor's effect changes over follow-up. Numbers enter "
        "as straight lines, and the p-values are not corrected for their number. The tests take "
        "one row of each patient"
        + ", and are of the event's own hazard" * bool(names.follow_up.competing_label)
        + ".",
    )
    return [table]


def proportional_hazards_notices(description: Description, names: Names) -> list[Notice]:
    if not (tested := description.proportional_hazards) or tested[1] >= _CLEARLY_NOT_PROPORTIONAL:
        return []
    most = names.in_sentence([str(tested[0].idxmin())])
    text = (
        f"Effects change over follow-up, most clearly that of {most}"
        f"{see('Table proportional_hazards')}. A hazard ratio is then an average over time. The "
        "validation at the horizon still holds; use the risks for no other time."
    )
    return [Notice(text, "Hazards are not proportional.")]


def estimator(timed: FollowUp) -> str:
    return "Aalen–Johansen" if timed.competing_label else "Kaplan–Meier"
