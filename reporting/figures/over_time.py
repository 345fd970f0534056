"""Cumulative incidence by group, with the numbers at risk beneath."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from cohortwise.modeling.statistics.survival.curves import IncidenceCurve
from cohortwise.reporting.style import line, wrap
from cohortwise.reporting.wording import is_masked

_PLOT_INCHES, _ROW_INCHES = 2.5, 0.16
Panels = Mapping[str, Sequence[IncidenceCurve]]


def incidence_height(panels: Panels) -> float:
    return sum(_PLOT_INCHES + _ROW_INCHES * (len(curves) + 1) for curves in panels.values())


def draw_incidence(figure: Figure, panels: Panels, x_axis: str, y_axis: str) -> None:
    """The points are joined by straight lines, since a step would show a patient's time."""
    heights = [h for curves in panels.values() for h in (1.9, _ROW_INCHES * (len(curves) + 0.3))]
    rows = figure.subplots(len(heights), squeeze=False, height_ratios=heights).reshape(-1, 2)
    risks = [risk for curves in panels.values() for curve in curves for risk in curve.risks]
    top = min(1.05 * max([0.01, *(np.fmax(each.estimate, each.ci_high) for each in risks)]), 1)
    for index, ((plot, table), (title, curves)) in enumerate(
        zip(rows, panels.items(), strict=True)
    ):
        for number, curve in enumerate(curves):
            times, look = [0, *curve.times], line(number)
            middle, low, high = np.transpose(
                [(0, 0, 0), *((e.estimate, *e.interval) for e in curve.risks)]
            )
            plot.plot(times, middle, label=wrap(curve.name, 30), marker="o", ms=1.8, **look)
            plot.fill_between(times, low, high, color=look["color"], alpha=0.13, lw=0)
        marks = curves[0].marks
        plot.set(xlim=(0, marks[-1]), ylim=(0, top), xlabel=x_axis, ylabel=wrap(y_axis, 34))
        plot.set_xticks(marks, [f"{mark:,g}" for mark in marks])
        plot.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5]))
        plot.yaxis.set_major_formatter(PercentFormatter(1, 0 if top > 0.05 else 1))
        plot.legend(loc="upper left")
        if len(panels) > 1:
            plot.set_title(wrap(f"{chr(ord('A') + index)}  {title}", 60))
        _at_risk(table, curves)


def _at_risk(axes: Axes, curves: Sequence[IncidenceCurve]) -> None:
    axes.set(xlim=(0, curves[0].marks[-1]), ylim=(len(curves) - 0.5, -0.5), xticks=[])
    axes.set_title("Number at risk, rounded", size=7.5, weight="normal")
    axes.set_yticks(range(len(curves)), [wrap(curve.name, 24, 1) for curve in curves])
    axes.tick_params(axis="y", length=0, pad=18)
    axes.set_frame_on(False)
    for row, curve in enumerate(curves):
        for mark, count in zip(curve.marks, curve.at_risk, strict=True):
            text = getattr(count, "text", "") if is_masked(count) else f"{count:,}"
            axes.text(mark, row, text, ha="center", va="center", size=7, color=line(row)["color"])
