"""SHAP plots. Every layer with a dot for each patient is rasterised."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Polygon
from matplotlib.ticker import MaxNLocator

from cohortwise.modeling.arrays import Floats
from cohortwise.modeling.explanation.crossings import Crossing
from cohortwise.modeling.privacy.rounding import rounded_outward
from cohortwise.reporting.figures.rows import label_rows
from cohortwise.reporting.style import (
    BLUE,
    GREY,
    INK,
    LOW_TO_HIGH,
    RED,
    panels,
    title_panel,
    wrap,
)
from cohortwise.reporting.wording import (
    fixed,
)

_SWARM_BINS = 80
_NAMED_FORCES = 4


@dataclass(frozen=True)
class Dots:
    """One predictor's values and contributions. With `levels`, a value is a position among them."""

    label: str
    axis: str
    values: Floats
    contributions: Floats
    levels: Sequence[str] = ()
    ordered: bool = True
    crossing: Crossing | None = None


@dataclass(frozen=True)
class Steps:
    """From `base`, by each labelled contribution, largest first, to one prediction."""

    title: str
    base: float
    labels: Sequence[str]
    contributions: Sequence[float]


def draw_beeswarm(figure: Figure, predictors: Sequence[Dots], axis: str) -> None:
    axes = figure.add_subplot()
    random = np.random.default_rng(0)
    x, y, shade = [], [], []
    for row, dots in enumerate(predictors):
        order = random.permutation(dots.values.size)
        x.append(dots.contributions[order])
        y.append(row + _swarm(x[-1]))
        values = pd.Series(dots.values[order])
        low, high = values.quantile([0.05, 0.95])
        if dots.levels or not low < high:
            low, high = (0, 1) if dots.levels else (values.min(), values.max())
        relative = ((values - low) / (high - low or 1)).to_numpy()
        shade.append(relative if dots.ordered else np.full(order.size, np.nan))
    cloud = axes.scatter(
        np.concatenate(x),
        np.concatenate(y),
        c=np.concatenate(shade),
        cmap=LOW_TO_HIGH.with_extremes(bad=INK),
        vmin=0,
        vmax=1,
        plotnonfinite=True,
        s=4,
        lw=0,
        rasterized=True,
    )
    axes.axvline(0, color=GREY, lw=0.6, zorder=0)
    label_rows(axes, [dots.label for dots in predictors])
    axes.set_xlabel(axis)
    bar = figure.colorbar(cloud, ax=axes, aspect=40, shrink=0.8, label="Value of the predictor")
    bar.set_ticks([0, 1], labels=["Low", "High"])
    bar.outline.set_visible(False)


def _swarm(x: Floats) -> Floats:
    """Offsets that pile dots of nearly equal value above and below their row."""
    if not x.size:
        return x
    bins = np.round(_SWARM_BINS * (x - x.min()) / (np.ptp(x) or 1))
    place = pd.Series(bins).groupby(bins).cumcount().to_numpy()
    offsets = np.ceil(place / 2) * np.where(place % 2, 1, -1)
    return np.asarray(0.38 * offsets / max(np.abs(offsets).max(), 4))


def draw_dependence(figure: Figure, predictors: Sequence[Dots], axis: str) -> None:
    random = np.random.default_rng(0)
    all_axes = panels(figure, len(predictors), 3)
    for index, (axes, dots) in enumerate(zip(all_axes, predictors, strict=True)):
        x = dots.values
        if dots.levels:
            x = x + random.uniform(-0.2, 0.2, x.size)
            names = [wrap(level, 12, 2 if len(dots.levels) < 7 else 1) for level in dots.levels]
            axes.set_xticks(range(len(names)), names, rotation=90 if len(names) > 3 else 0)
            axes.set_xlim(-0.6, len(names) - 0.4)
        else:
            low, high = rounded_outward(float(np.nanmin(x)), float(np.nanmax(x)))
            axes.set_xlim(low - 0.03 * (high - low), high + 0.03 * (high - low))
            most = 5 if max(-low, high) < 1000 else 3
            axes.xaxis.set_major_locator(
                MaxNLocator(most, steps=[1, 2, 5], integer=high - low >= 2)
            )
        axes.plot(x, dots.contributions, ".", ms=3, mew=0, color=BLUE, alpha=0.5, rasterized=True)
        axes.axhline(0, color=GREY, lw=0.6)
        if crossing := dots.crossing:
            axes.plot(crossing.trend.x, crossing.trend.y, color=INK, lw=0.9, rasterized=True)
            if crossing.value.known:
                axes.axvline(crossing.value.estimate, color=RED, ls="--", lw=0.9)
        axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5]))
        axes.set(xlabel=wrap(dots.axis, 34), ylabel="" if index % 3 else axis)
        title_panel(axes, index, "")


def draw_waterfalls(figure: Figure, examples: Sequence[Steps], axis: str, decimals: int) -> None:
    all_axes = panels(figure, len(examples), 1, sharex=True)
    for index, (axes, steps) in enumerate(zip(all_axes, examples, strict=True)):
        sizes = np.array(steps.contributions)
        ends = steps.base + np.cumsum(sizes[::-1])[::-1]
        starts, y = ends - sizes, np.arange(sizes.size)
        axes.use_sticky_edges = False
        axes.barh(y, sizes, 0.68, left=starts, color=[RED if size > 0 else BLUE for size in sizes])
        for row, size, edge in zip(y.tolist(), sizes, np.maximum(starts, ends), strict=True):
            backing = {"fc": "white", "lw": 0, "pad": 0.5}
            axes.annotate(
                _signed(size, decimals),
                (edge, row),
                size=7,
                bbox=backing,
                xytext=(3, 0),
                textcoords="offset points",
                va="center",
            )
        axes.axvline(steps.base, color=GREY, ls="--", lw=0.8, zorder=0)
        axes.axvline(ends[0], color=INK, lw=0.6, zorder=0)
        label_rows(axes, steps.labels, 62)
        axes.margins(x=0.11)
        title_panel(axes, index, steps.title, 62)
    axes.set_xlabel(axis)


def draw_forces(figure: Figure, examples: Sequence[Steps], axis: str) -> None:
    all_axes = panels(figure, len(examples), 1)
    for index, (axes, steps) in enumerate(zip(all_axes, examples, strict=True)):
        _force(axes, steps)
        title_panel(axes, index, steps.title, 90)
    axes.set_xlabel(axis)


def _force(axes: Axes, steps: Steps) -> None:
    """Arrows push in from both sides, the largest nearest to the prediction."""
    end = steps.base + sum(steps.contributions)
    tip = 0.012 * sum(map(abs, steps.contributions))
    for sign, colour, heading in ((1, RED, "Raises"), (-1, BLUE, "Lowers")):
        pushes = [
            (label, size)
            for label, size in zip(steps.labels, steps.contributions, strict=True)
            if sign * size > 0
        ]
        pushes.sort(key=lambda push: -abs(push[1]))
        head, key = end, []
        for number, (label, size) in enumerate(pushes, 1):
            tail, notch = head - size, sign * tip
            xs = [tail - notch, head - notch, head, head - notch, tail - notch, tail]
            corners = list(zip(xs, [0, 0, 0.5, 1, 1, 0.5], strict=True))
            axes.add_patch(Polygon(corners, fc=colour, ec="white", lw=0.8))
            if number <= _NAMED_FORCES and abs(size) > 3 * tip:
                key.append(wrap(f"{number}. {label}", 62, 1))
                middle = (head + tail - notch) / 2
                axes.text(middle, 0.5, str(number), c="white", ha="center", va="center", size=7)
            head = tail
        text = "\n".join([f"{heading} the risk:", *key]) if key else ""
        place = 0.0 if sign > 0 else 0.52
        axes.text(place, 0.97, text, transform=axes.transAxes, va="top", color=colour, size=7)
    axes.vlines(steps.base, -0.2, 1.25, color=GREY, linestyles="--", lw=0.8)
    axes.vlines(end, -0.2, 1.25, color=INK, lw=0.8)
    axes.set(ylim=(-0.2, 4.9), yticks=[])
    axes.spines["left"].set_visible(False)


def _signed(value: float, decimals: int) -> str:
    text = fixed(value, decimals)
    return f"+{text}" if round(value, decimals) > 0 else text
