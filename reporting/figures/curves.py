"""ROC, precision-recall, calibration and decision curves, and other lines."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from cohortwise.modeling.statistics.calibration import CalibrationBin
from cohortwise.modeling.statistics.discrimination import Curve
from cohortwise.modeling.statistics.smoothing import SmoothCurve
from cohortwise.modeling.statistics.thresholds import DecisionCurve
from cohortwise.reporting.style import (
    COLOURS,
    GREY,
    INK,
    is_stacked,
    line,
    point,
    ratio_ticks,
    stacking_panels,
    title_panel,
    wrap,
)

_UNIT = (-0.01, 1.01)
_TICKS = (0, 0.25, 0.5, 0.75, 1)
_MOST_ODDS = 6


@dataclass(frozen=True)
class Calibration:
    smooth: SmoothCurve
    bins: Sequence[CalibrationBin]
    caption: str
    colour: int


@dataclass(frozen=True)
class Series:
    """A line, with a band from `low` to `high` if it has one."""

    name: str
    x: Sequence[float]
    y: Sequence[float]
    low: Sequence[float] = ()
    high: Sequence[float] = ()


@dataclass(frozen=True)
class LinePanel:
    title: str
    series: Sequence[Series]
    x_axis: str
    y_axis: str
    level: float | None = None  # a dashed horizontal line


def draw_discrimination(
    figure: Figure, roc: Mapping[str, Curve], precision_recall: Mapping[str, Curve]
) -> None:
    left, right = stacking_panels(figure, 2, 2)
    _roc(left, roc)
    _precision_recall(right, precision_recall, 1)
    for axes in (left, right):
        axes.legend(loc="upper left", bbox_to_anchor=(-0.02, -0.15))


def draw_roc(figure: Figure, curves: Mapping[str, Curve]) -> None:
    _roc(figure.subplots(), curves)
    figure.legend(loc="outside right center")


def draw_rivals(
    figure: Figure,
    roc: Mapping[str, Curve],
    precision_recall: Mapping[str, Curve],
    decision: Mapping[str, DecisionCurve],
) -> None:
    """Several models in the same patients, under one legend."""
    count = 3 if precision_recall else 2
    axes = stacking_panels(figure, count, count)
    _roc(axes[0], roc)
    if precision_recall:
        _precision_recall(axes[1], precision_recall, 1)
    _decision(axes[-1], decision, 0)
    title_panel(axes[-1], count - 1, "Decision curve")
    handles, labels = axes[-1].get_legend_handles_labels()
    figure.legend(
        handles, labels, loc="outside lower center", ncols=1 if is_stacked(figure) else count
    )


def draw_decisions(
    figure: Figure, curves: Mapping[str, Mapping[str, DecisionCurve]], threshold: float
) -> None:
    """A panel for each set of patients."""
    all_axes = stacking_panels(figure, len(curves), 2)
    for index, (axes, title) in enumerate(zip(all_axes, curves, strict=True)):
        _decision(axes, curves[title], index, threshold)
        axes.axvline(threshold, color=GREY, lw=0.6, ls=":")
        axes.legend(loc="upper right")
        title_panel(axes, index, title)


def draw_calibration(figure: Figure, sets: Mapping[str, Calibration], columns: int) -> None:
    reach = [each.smooth.predicted[-1] for each in sets.values()]
    rates = [group.observed for each in sets.values() for group in each.bins]
    reach += [np.fmax(rate.ci_high, rate.estimate) for rate in rates]
    all_axes = stacking_panels(figure, len(sets), columns)
    for index, (axes, (title, each)) in enumerate(zip(all_axes, sets.items(), strict=True)):
        colour, smooth = COLOURS[each.colour % len(COLOURS)], each.smooth
        _calibration_axes(axes, max(reach))
        axes.plot(smooth.predicted, smooth.observed, color=colour)
        x = [group.predicted for group in each.bins]
        observed = [group.observed for group in each.bins]
        lows, highs = [rate.ci_low for rate in observed], [rate.ci_high for rate in observed]
        axes.vlines(x, lows, highs, color=INK, lw=0.6)
        axes.plot(x, [rate.estimate for rate in observed], "o", color=INK, ms=2.8)
        axes.text(0.04, 0.97, each.caption, transform=axes.transAxes, va="top", size=7)
        title_panel(axes, index, title, 84 // columns)


def draw_rival_calibration(figure: Figure, sets: Mapping[str, Mapping[str, SmoothCurve]]) -> None:
    """A panel for each set of patients, with the same models in each."""
    all_axes = stacking_panels(figure, len(sets), 3)
    for index, (axes, (title, curves)) in enumerate(zip(all_axes, sets.items(), strict=True)):
        reach = (max(*each.predicted, *each.observed) for each in curves.values())
        _calibration_axes(axes, max(reach))
        for number, (name, curve) in enumerate(curves.items()):
            axes.plot(curve.predicted, curve.observed, label=wrap(name, 30), lw=1, **line(number))
        title_panel(axes, index, title, 28)
    across = 1 if is_stacked(figure) or len(sets) == 1 else 3
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=across)


def _calibration_axes(axes: Axes, reach: float) -> None:
    top = min(1.0, np.ceil(10 * reach + 0.3) / 10)
    axes.plot([0, top], [0, top], color=GREY, ls="--", lw=0.8)
    axes.set(xlim=(0, top), ylim=(0, top), xlabel="Predicted risk", ylabel="Observed risk")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5]))


def draw_lines(figure: Figure, plots: Sequence[LinePanel]) -> None:
    for index, (axes, plot) in enumerate(
        zip(stacking_panels(figure, len(plots), 2), plots, strict=True)
    ):
        for number, series in enumerate(plot.series):
            look = line(number) | point(number)
            axes.plot(series.x, series.y, label=wrap(series.name), ms=2.5, **look)
            if series.low:
                band = series.x, series.low, series.high
                axes.fill_between(*band, color=look["color"], alpha=0.13, lw=0)
        if plot.level is not None:
            axes.axhline(plot.level, color=GREY, ls="--", lw=0.8)
        axes.set(xlabel=plot.x_axis, ylabel=plot.y_axis)
        axes.xaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5], integer=True))
        axes.legend()
        if len(plots) > 1:
            title_panel(axes, index, plot.title)


def draw_ratio_curve(figure: Figure, series: Series, titles: tuple[str, str]) -> None:
    axes = figure.add_subplot(yscale="log", xlabel=titles[0], ylabel=titles[1])
    axes.plot(series.x, series.y, **line(0))
    axes.fill_between(series.x, series.low, series.high, color=COLOURS[0], alpha=0.13, lw=0)
    axes.axhline(1, color=GREY, ls="--", lw=0.8)
    axes.margins(x=0)
    ratio_ticks(axes.yaxis)


def draw_radar(
    figure: Figure, spokes: Sequence[str], values: Mapping[str, Sequence[float]]
) -> None:
    axes = figure.add_subplot(projection="polar", theta_offset=np.pi / 2, theta_direction=-1)
    angles = np.linspace(0, 2 * np.pi, len(spokes) + 1)
    for index, (name, each) in enumerate(values.items()):
        axes.plot(angles, [*each, each[0]], label=wrap(name, 26), **line(index) | point(index))
    axes.set_xticks(angles[:-1], spokes)
    axes.tick_params(axis="x", pad=9)
    axes.set_yticks(_TICKS[1:], map(str, _TICKS[1:]), color=GREY, size=6.5)
    axes.set(ylim=(0, 1), rlabel_position=180 / len(spokes))
    axes.spines["polar"].set_visible(False)
    figure.legend(loc="outside right center")


def _roc(axes: Axes, curves: Mapping[str, Curve]) -> None:
    axes.plot([0, 1], [0, 1], color=GREY, ls="--", lw=0.8)
    _unit_square(axes, curves, "1 − specificity", "Sensitivity")
    title_panel(axes, 0, "ROC curve")


def _precision_recall(axes: Axes, curves: Mapping[str, Curve], index: int) -> None:
    _unit_square(axes, curves, "Recall (sensitivity)", "Precision (PPV)")
    title_panel(axes, index, "Precision–recall curve")


def _unit_square(axes: Axes, curves: Mapping[str, Curve], x_axis: str, y_axis: str) -> None:
    for index, (name, curve) in enumerate(curves.items()):
        axes.plot(curve.x, curve.y, label=wrap(name, 58), lw=1, **line(index))
    axes.set(xlim=_UNIT, ylim=_UNIT, xticks=_TICKS, yticks=_TICKS, xlabel=x_axis, ylabel=y_axis)


def _decision(
    axes: Axes, curves: Mapping[str, DecisionCurve], first_colour: int, threshold: float = 0
) -> None:
    for index, (name, curve) in enumerate(curves.items()):
        look = line(first_colour + index)
        if first_colour and index:  # the same patients, so the same colour
            look = line(first_colour) | {"linestyle": ":"}
        axes.plot(curve.thresholds, curve.model, label=wrap(name, 56), lw=1, **look)
    axes.plot(curve.thresholds, curve.treat_all, color="#AAAAAA", lw=1, label="Treat all", zorder=1)
    axes.axhline(0, color=GREY, lw=0.8, ls="--", label="Treat none", zorder=1)
    top = 1.08 * max(curve.treat_all[0], 0.01)
    axes.set(xlim=(0, _last_threshold(curve, threshold)), ylim=(-top / 6, top))
    axes.set(xlabel="Risk threshold", ylabel="Net benefit")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5]))


def _last_threshold(curve: DecisionCurve, own: float) -> float:
    """Nobody would wait for odds many times those of the average patient before acting."""
    first = curve.thresholds[0]
    rate = curve.treat_all[0] * (1 - first) + first
    last = max(_MOST_ODDS * rate / (1 - rate + _MOST_ODDS * rate), 1.15 * own)
    return min(math.ceil(10 * last) / 10, 1)
