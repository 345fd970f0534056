"""The flow chart of patients."""

from collections.abc import Sequence
from dataclasses import dataclass
from textwrap import fill

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from cohortwise.reporting.style import GREY, INK

_WIDTH = 6.0  # the chart is laid out in inches, downwards
_LINE, _PADDING, _GAP = 0.13, 0.12, 0.13
_TRUNK, _BOX, _SIDE_LEFT = 1.5, 2.8, 2.6
_FILL = "#EAF3F9"


@dataclass(frozen=True)
class Stage:
    """A box on the trunk. `excluded` are the lines of the side box that comes before it."""

    lines: Sequence[str]
    excluded: Sequence[str] = ()


def flow_width(stages: Sequence[Stage]) -> float:
    return _WIDTH if len(stages) > 1 else 2 * _TRUNK


def flow_height(stages: Sequence[Stage], ends: Sequence[Sequence[str]]) -> float:
    trunk = sum(_height(stage.lines, _BOX) + _link_height(stage) for stage in stages)
    split = max((_height(lines, _BOX / 2) + 2 * _GAP for lines in ends), default=0)
    return trunk + split - _link_height(stages[0]) + 0.1


def draw_flow(figure: Figure, stages: Sequence[Stage], ends: Sequence[Sequence[str]]) -> None:
    """Draw the flow chart.

    `ends` are the two boxes into which the last stage splits, if it does.
    """
    axes = figure.add_subplot(
        xlim=(0, flow_width(stages)), ylim=(flow_height(stages, ends) - 0.05, -0.05)
    )
    axes.set_axis_off()
    top = 0.0
    for number, stage in enumerate(stages):
        if number:
            link = _link_height(stage)
            _arrow(axes, (_TRUNK, top), (_TRUNK, top + link))
            if stage.excluded:
                _arrow(axes, (_TRUNK, top + link / 2), (_SIDE_LEFT, top + link / 2))
                width = _WIDTH - _SIDE_LEFT - 0.02
                _box(axes, stage.excluded, _SIDE_LEFT, top + _GAP / 2, width, aside=True)
            top += link
        top += _box(axes, stage.lines, _TRUNK - _BOX / 2, top, _BOX)
    for side, lines in zip((-1, 1), ends, strict=False):
        middle = _TRUNK + side * (_BOX / 4 + 0.04)
        _arrow(axes, (middle, top), (middle, top + 2 * _GAP))
        _box(axes, lines, middle - _BOX / 4, top + 2 * _GAP, _BOX / 2)


def _text(lines: Sequence[str], width: float) -> str:
    return "\n".join(fill(line, round(width * 17), max_lines=4) for line in lines)


def _height(lines: Sequence[str], width: float) -> float:
    return (_text(lines, width).count("\n") + 1) * _LINE + _PADDING


def _link_height(stage: Stage) -> float:
    return _GAP + (_height(stage.excluded, _WIDTH - _SIDE_LEFT - 0.02) if stage.excluded else _GAP)


def _box(
    axes: Axes, lines: Sequence[str], left: float, top: float, width: float, aside: bool = False
) -> float:
    height = _height(lines, width)
    look = ("white", GREY) if aside else (_FILL, INK)
    axes.add_patch(Rectangle((left, top), width, height, fc=look[0], ec=look[1], lw=0.7))
    x, align = (left + 0.08, "left") if aside else (left + width / 2, "center")
    axes.text(x, top + height / 2, _text(lines, width), ha=align, va="center", size=7.5)
    return height


def _arrow(axes: Axes, start: tuple[float, float], end: tuple[float, float]) -> None:
    dx, dy = end[0] - start[0], end[1] - start[1]
    axes.arrow(*start, dx, dy, head_width=0.05, length_includes_head=True, color=INK, lw=0.5)
