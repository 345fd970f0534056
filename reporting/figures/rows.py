"""Figures with one labelled row for each thing: bars, dots and forest plots."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from cohortwise.modeling.statistics.estimates import Estimate
from cohortwise.reporting.style import (
    BLUE,
    GREY,
    INK,
    RED,
    panels,
    point,
    ratio_ticks,
    title_panel,
    wrap,
)
from cohortwise.reporting.wording import interval

ROW_INCHES = 0.17
MOST_ROWS = 42  # what fits a page


def rows_height(rows: int) -> float:
    return min(0.75 + ROW_INCHES * rows, 8.2)


def label_rows(axes: Axes, labels: Sequence[str], width: int = 52) -> None:
    """The first label goes at the top."""
    axes.set_yticks(range(len(labels)), [wrap(label, width, lines=1) for label in labels])
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)


def draw_bars(figure: Figure, bars: Mapping[str, Sequence[tuple[str, float]]], axis: str) -> None:
    """A panel of (label, length) bars for each title."""
    several = len(bars) > 1
    for index, (axes, title) in enumerate(zip(panels(figure, len(bars), 2), bars, strict=True)):
        labels, lengths = zip(*bars[title], strict=True)
        axes.barh(range(len(labels)), lengths, height=0.7, color=BLUE)
        label_rows(axes, labels, 32 if several else 52)
        axes.xaxis.set_major_locator(MaxNLocator(4 if several else 7, steps=[1, 2, 5]))
        axes.set_xlabel(axis)
        if several:
            title_panel(axes, index, title, 28)


def draw_shares(
    figure: Figure,
    labels: Sequence[str],
    shares: Mapping[str, Sequence[float]],
    axis: str,
    limit: float | None = None,
) -> None:
    """A dot for each series in each row, with a dashed line at `limit`."""
    axes = figure.add_subplot()
    for index, (name, values) in enumerate(shares.items()):
        axes.plot(values, range(len(labels)), ls="", label=name, alpha=0.85, **point(index))
    if limit is not None:
        axes.axvline(limit, color=GREY, ls="--", lw=0.8)
    label_rows(axes, labels)
    axes.grid(axis="y")
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.set(xlabel=axis, xlim=(-0.02, 1.02))
    if len(shares) > 1:
        figure.legend(loc="outside lower center", ncols=min(len(shares), 4))


@dataclass(frozen=True)
class ForestRow:
    """One estimate for each panel. A row with none is a heading."""

    label: str
    estimates: Sequence[Estimate] = ()
    kind: Literal["plain", "pooled", "range"] = "plain"


@dataclass(frozen=True)
class ForestPanel:
    """Intervals are cut off at `limits`, so that one wild row does not squeeze the others."""

    axis: str
    reference: float | None = None
    limits: tuple[float, float] = (-math.inf, math.inf)
    is_ratio: bool = False


def draw_forest(figure: Figure, rows: Sequence[ForestRow], columns: Sequence[ForestPanel]) -> None:
    all_axes = panels(figure, len(columns), len(columns))
    for column, (axes, panel) in enumerate(zip(all_axes, columns, strict=True)):
        for kind, colour, marker in (
            ("plain", BLUE, "s"),
            ("pooled", RED, "D"),
            ("range", RED, ""),
        ):
            at = [y for y, row in enumerate(rows) if row.estimates and row.kind == kind]
            found = [rows[y].estimates[column] for y in at]
            values = np.array([(each.estimate, *each.interval) for each in found]).reshape(-1, 3)
            ends = np.clip(values, *panel.limits)
            axes.hlines(at, ends[:, 1], ends[:, 2], color=colour, lw=1 if marker else 2.5)
            inside = np.where(ends[:, 0] == values[:, 0], values[:, 0], np.nan)
            axes.plot(inside, at, ls="", marker=marker, color=colour)
        if panel.reference is not None:
            axes.axvline(panel.reference, color=GREY, ls="--", lw=0.8, zorder=0)
        axes.set(xlabel=panel.axis, ylim=(len(rows) - 0.4, -0.6), yticks=[])
        axes.xaxis.set_major_locator(MaxNLocator(6 if len(columns) == 1 else 4, steps=[1, 2, 5]))
        if panel.is_ratio:
            axes.set_xscale("log")
            ratio_ticks(axes.xaxis)
        axes.spines["left"].set_visible(False)
    label_rows(all_axes[0], [row.label for row in rows], 64 if len(columns) == 1 else 48)
    for row, label in zip(rows, all_axes[0].get_yticklabels(), strict=True):
        label.set_fontweight("normal" if row.estimates else "bold")
    if len(columns) == 1:
        _print_estimates(all_axes[0], rows, 2 if columns[0].is_ratio else 3)


def _print_estimates(axes: Axes, rows: Sequence[ForestRow], decimals: int) -> None:
    for y, row in enumerate(rows):
        for each in row.estimates:
            text = interval(each.estimate, *each.interval, decimals=decimals)
            place = axes.get_yaxis_transform()
            axes.text(1.03, y, text, transform=place, va="center", size=7.5, color=INK)
