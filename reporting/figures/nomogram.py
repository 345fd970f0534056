"""A nomogram: a scale of points, an axis for each predictor, and total points against risk."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from cohortwise.reporting.style import BLUE, INK, PALE, wrap

Marks = Sequence[tuple[float, str]]

_ROW_INCHES = 0.33
_LISTED = 0.42  # the part of a row that one of several categories takes
_JOINED = 0.3
_LETTER = 1.55  # about the width of a letter, on the scale of 0 to 100
_TICK = 0.11
_CLEARING = {"facecolor": "white", "edgecolor": "none", "pad": 0.2}
_STRIDES = (1, 2, 4, 5, 10)


@dataclass(frozen=True)
class Scale:
    """A predictor's values, each at its points. Those that are `listed` get a line each.

    Numbers rise by equal steps, and the lowest is `first` steps from zero. Those that are `joined`
    are the corners of a curve.
    """

    label: str
    marks: Marks
    listed: bool = False
    first: int = 0
    joined: bool = False

    @property
    def pitch(self) -> float:
        return _JOINED if self.joined else _LISTED

    @property
    def rows(self) -> float:
        return self.pitch * (len(self.marks) - 1) + 1 if self.listed else 1


def nomogram_height(scales: Sequence[Scale]) -> float:
    return _ROW_INCHES * (sum(scale.rows for scale in scales) + 3.8)


def draw_nomogram(
    figure: Figure, scales: Sequence[Scale], totals: tuple[float, float], risks: Marks, outcome: str
) -> None:
    """The last two axes run over `totals`. Each of the `risks` is at its total."""
    axes = figure.add_subplot()
    axes.set_axis_off()
    _label(axes, 0, "Points", "bold")
    _ruler(axes, 0, "Points", [(x, f"{x}") for x in range(0, 101, 10)], range(0, 101, 2), "above")
    y = 0.8
    for scale in scales:
        _label(axes, y, scale.label)
        (_categories if scale.listed else _predictor)(axes, y, scale)
        y += scale.rows
    axes.vlines(range(0, 101, 10), 0, y - 0.4, color=PALE, lw=0.4, zorder=0)

    def along(total: float) -> float:
        return 100 * (total - totals[0]) / (totals[1] - totals[0])

    step = float(np.diff(MaxNLocator(12, steps=[1, 2, 5]).tick_values(*totals))[0])
    fine = np.arange(math.ceil(5 * totals[0] / step), math.floor(5 * totals[1] / step) + 1)
    marks = [(along(each * step / 5), f"{each * step / 5:g}") for each in fine[fine % 5 == 0]]
    _label(axes, y + 0.6, "Total points", "bold")
    _ruler(axes, y + 0.6, "Total points", marks, [0, *map(along, fine * step / 5), 100], "above")
    if risks:
        _label(axes, y + 1.5, f"Risk (%) of {outcome}", "bold", lines=3)
        _ruler(axes, y + 1.5, "Risk", _apart([(along(total), text) for total, text in risks]), [])
    axes.set(xlim=(-1, 101), ylim=(y + 2.2, -0.6))


def _label(axes: Axes, y: float, text: str, weight: str = "normal", lines: int = 2) -> None:
    place: dict[str, Any] = {
        "xytext": (-44, 0),
        "textcoords": "offset points",
        "ha": "right",
        "va": "center",
    }
    axes.annotate(wrap(text, 27, lines), (0, y), weight=weight, size=7.5, **place)


def _mark(axes: Axes, name: str, at: tuple[float, float], text: str, side: str) -> None:
    """`name` goes with the text into an SVG file, where an editor can find it."""
    offset, across, upright = {
        "above": ((0, 3.5), "center", "bottom"),
        "below": ((0, -4), "center", "top"),
        "left": ((-3, 0), "right", "center"),
        "right": ((3, 0), "left", "center"),
    }[side]
    place: dict[str, Any] = {
        "xytext": offset,
        "textcoords": "offset points",
        "ha": across,
        "va": upright,
    }
    axes.annotate(text, at, size=7, gid=f"{name}: {text}", bbox=_CLEARING, **place)


def _ruler(
    axes: Axes,
    y: float,
    name: str,
    marks: Marks,
    fine: Sequence[float],
    side: str = "below",
    colour: str = INK,
) -> None:
    places, tick = [x for x, _ in marks], -_TICK if side == "above" else _TICK
    axes.plot([min([*places, *fine]), max([*places, *fine])], [y, y], color=colour, lw=0.9)
    axes.vlines(places, y, y + tick, color=colour, lw=0.7)
    axes.vlines(fine, y, y + 0.55 * tick, color=colour, lw=0.5)
    for x, text in marks:
        _mark(axes, name, (x, y), text, side)


def _predictor(axes: Axes, y: float, scale: Scale) -> None:
    """Every value has a tick. The roundest are named, or the two ends of a short axis."""
    marks = scale.marks
    room = _LETTER * (max(len(text) for _, text in marks) + 1)
    for stride in _STRIDES:
        named = marks[-scale.first % stride :: stride]
        if len(named) > 1 and abs(named[1][0] - named[0][0]) >= room:
            _ruler(axes, y, scale.label, named, [x for x, _ in marks], colour=BLUE)
            return
    (start, first), (end, last) = min(marks), max(marks)
    axes.plot([start, end], [y, y], color=BLUE, lw=0.9, marker="|", ms=5)
    _mark(axes, scale.label, (start, y), first, "left")
    _mark(axes, scale.label, (end, y), last, "right")


def _apart(percents: Marks) -> Marks:
    """Those whose names do not run into each other, from 50 outward."""
    kept: list[tuple[float, str]] = []
    for x, text in sorted(percents, key=lambda mark: abs(float(mark[1]) - 50)):
        if all(abs(x - at) >= _LETTER * (len(text + name) / 2 + 0.8) for at, name in kept):
            kept.append((x, text))
    return kept


def _categories(axes: Axes, y: float, scale: Scale) -> None:
    marks = scale.marks if scale.joined else sorted(scale.marks)
    levels = y + scale.pitch * np.arange(len(marks))
    if scale.joined:
        # A smaller dot leaves a stub of line before the number, which reads as a minus sign.
        axes.plot([x for x, _ in marks], levels, color=BLUE, lw=0.7, marker="o", ms=4.4)
    for level, (x, text) in zip(levels, marks, strict=True):
        if not scale.joined:
            axes.plot([0, x], [level, level], color=BLUE, lw=0.9, marker="|", markevery=[1], ms=5)
        _mark(axes, scale.label, (x, level), wrap(text, 30, 1), "right")
