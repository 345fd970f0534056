"""The figures of the counts report."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from cohortwise.modeling.counts.areas import Area
from cohortwise.modeling.counts.baselines import BASELINES, LATEST_COUNT, POISSON, SEASONAL_NAIVE
from cohortwise.modeling.counts.fitting import MODIFIED
from cohortwise.reporting import style
from cohortwise.reporting.counts import names
from cohortwise.reporting.wording import significant

REGIONS_ACROSS = 3

_BASELINE_LOOKS: dict[str, dict[str, Any]] = {
    LATEST_COUNT: {"color": style.GREY, "linestyle": "-", "linewidth": 0.7},
    SEASONAL_NAIVE: {"color": style.GREY, "linestyle": (0, (1, 1.2)), "linewidth": 1.0},
    POISSON: {"color": style.INK, "linestyle": (0, (4, 1.5)), "linewidth": 0.8},
}


def _colour(model: str) -> str:
    return style.RED if model.startswith(MODIFIED) else style.BLUE


def _plain_numbers() -> FuncFormatter:
    return FuncFormatter(lambda value, _: significant(value, 4))


def _cases_over_time(axes: Axes, most_ticks: int) -> None:
    locator = dates.AutoDateLocator(minticks=2, maxticks=most_ticks)  # type: ignore[no-untyped-call]
    axes.xaxis.set_major_locator(locator)
    formatter = dates.ConciseDateFormatter(locator, show_offset=False)  # type: ignore[no-untyped-call]
    formatter.formats[2] = formatter.zero_formats[2] = "%d %b"  # a day alone names no month
    axes.xaxis.set_major_formatter(formatter)
    axes.set_ylim(0, max(axes.get_ylim()[1], 1))
    axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    axes.yaxis.set_major_formatter(_plain_numbers())


def history(cases: Mapping[date, float], test_from: date, figure: Figure) -> None:
    axes = figure.subplots()
    days = np.array(list(cases), dtype="datetime64[D]")
    axes.plot(days, list(cases.values()), color=style.INK, linewidth=0.9)
    axes.axvspan(np.datetime64(test_from), days[-1], color=style.PALE, linewidth=0, zorder=0)  # type: ignore[arg-type]
    axes.margins(x=0.01)
    axes.set_ylabel("Cases")
    _cases_over_time(axes, 12)


def errors(mse: Mapping[str, float], figure: Figure) -> None:
    axes = figure.subplots()
    plain = [name for name in mse if MODIFIED + name in mse]
    for prefix, shift, label in (
        ("", -0.14, "Regression"),
        (MODIFIED, 0.14, "Modified regression"),
    ):
        values = [mse[prefix + name] for name in plain]
        places = [index + shift for index in range(len(plain))]
        axes.plot(values, places, linestyle="", label=label, **style.point(bool(prefix)))
    for name in BASELINES:
        axes.axvline(mse[name], label=names.heading(name), **_BASELINE_LOOKS[name])
    axes.set_yticks(range(len(plain)), map(names.heading, plain))
    axes.set(ylim=(len(plain) - 0.5, -0.5), xlabel="Mean squared error")
    axes.set_xlim(0, 1.04 * axes.get_xlim()[1])
    axes.xaxis.set_major_locator(MaxNLocator(6))
    axes.xaxis.set_major_formatter(_plain_numbers())
    figure.legend(loc="outside lower center", ncols=3)


def _draw_area(axes: Axes, area: Area, models: Sequence[str], cumulative: bool, ticks: int) -> None:
    days = np.array(area.periods, dtype="datetime64[D]")
    observed = area.observed_cumulative if cumulative else area.observed
    size = 2.6 if len(days) <= 24 else 1.8
    axes.plot(
        days, observed, "o", color=style.INK, ms=size, label="Observed", zorder=3, clip_on=False
    )
    for name in models:
        series = area.models[name].cumulative if cumulative else area.models[name].by_period
        look = _BASELINE_LOOKS.get(name, {"color": _colour(name), "linewidth": 1.0})
        marker = "_" if len(days) == 1 else ""
        axes.plot(days, series.mean, label=names.heading(name), marker=marker, **look)
    first, last = dates.date2num(days[[0, -1]])  # type: ignore[no-untyped-call]
    margin = max(0.04 * (last - first), 4)
    axes.set_xlim(first - margin, last + margin)
    if cumulative and np.isnan(area.total):
        axes.text(0.5, 0.5, "No counts", ha="center", color=style.GREY, transform=axes.transAxes)
    _cases_over_time(axes, ticks)


def _legend_below(figure: Figure, axes: Axes) -> None:
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)


def by_period_and_cumulative(areas: Sequence[Area], models: Sequence[str], figure: Figure) -> None:
    panels = style.panels(figure, 2 * len(areas), 2)
    for index, axes in enumerate(panels):
        area, cumulative = areas[index // 2], bool(index % 2)
        _draw_area(axes, area, models, cumulative, ticks=7)
        axes.set_ylabel("Cumulative cases" if cumulative else "Cases")
        style.title_panel(axes, index, area.name)
    _legend_below(figure, panels[0])


def by_region(
    areas: Sequence[Area], models: Sequence[str], cumulative: bool, figure: Figure
) -> None:
    panels = style.panels(figure, len(areas), REGIONS_ACROSS)
    for index, (axes, area) in enumerate(zip(panels, areas, strict=True)):
        _draw_area(axes, area, models, cumulative, ticks=5)
        if index % REGIONS_ACROSS == 0:
            axes.set_ylabel("Cumulative cases" if cumulative else "Cases")
        style.title_panel(axes, index, style.wrap(area.name, 26, 1))
    _legend_below(figure, panels[0])
