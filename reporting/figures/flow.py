"""The flow chart of patients. It is laid out in inches, downwards."""

import re
from collections.abc import Sequence
from textwrap import wrap

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from cohortwise.reporting.document import Flow
from cohortwise.reporting.style import GREY, INK

FILL = "#EAF3F9"
BETWEEN = 0.2  # inches from one flow to the next
# Across a flow, as shares of its width: the trunk, the left edge of the exclusions, the inner
# edges of the two last boxes, and the line to the second of them.
TRUNK, SIDE, LEFT_END, RIGHT_END, BRANCH = 0.12, 0.2, 0.485, 0.515, 0.76

_UNBROKEN = re.compile(r"(?<=\(n) |(?<=\(n =) |(?<=\d) (?=\(\d)")  # spaces within a count
_LINE, _PADDING, _GAP = 0.135, 0.1, 0.2
_LETTERS_PER_INCH, _BOLD_LETTERS_PER_INCH = 16.5, 14.5  # in the widest font that may be used


def flow_width(flows: Sequence[Flow]) -> float:
    """Of each one."""
    return 4.2 if len(flows) == 1 else 3.2


def chart_size(flows: Sequence[Flow]) -> tuple[float, float]:
    """The height and width of flows that stand side by side."""
    width = flow_width(flows)
    height = max(_height_of(flow, width) for flow in flows)
    return height + 0.2, len(flows) * (width + BETWEEN) - BETWEEN + 0.1


def draw_flows(figure: Figure, flows: Sequence[Flow]) -> None:
    (height, total), width = chart_size(flows), flow_width(flows)
    axes = figure.add_subplot(xlim=(-0.01, total - 0.09), ylim=(height - 0.15, -0.03))
    axes.set_axis_off()
    for number, flow in enumerate(flows):
        _draw_flow(axes, flow, number * (width + BETWEEN), width)


def _draw_flow(axes: Axes, flow: Flow, left: float, width: float) -> None:
    top, trunk, side = 0.0, left + TRUNK * width, left + SIDE * width
    for stage in flow.stages:
        if stage.excluded:
            link = _GAP + _box(axes, stage.excluded, side, top + _GAP / 2, (1 - SIDE) * width, True)
            _arrow(axes, (trunk, top), (trunk, top + link))
            _arrow(axes, (trunk, top + link / 2), (side, top + link / 2))
            top += link
        top += _box(axes, stage.lines, left, top, width)
    for lines, edge, line in zip(flow.ends, (0, RIGHT_END), (TRUNK, BRANCH), strict=False):
        _arrow(axes, (left + line * width, top), (left + line * width, top + _GAP))
        _box(axes, lines, left + edge * width, top + _GAP, LEFT_END * width)


def _height_of(flow: Flow, width: float) -> float:
    boxes = sum(_height(stage.lines, width) for stage in flow.stages)
    links = (_GAP + _height(s.excluded, (1 - SIDE) * width) for s in flow.stages if s.excluded)
    ends = max((_GAP + _height(lines, LEFT_END * width) for lines in flow.ends), default=0)
    return boxes + sum(links) + ends


def _wrapped(lines: Sequence[str], width: float) -> list[tuple[str, bool]]:
    """Each printed line, and whether it is of the heading."""
    printed = []
    for number, line in enumerate(lines):
        letters = round((width - 0.15) * (_LETTERS_PER_INCH if number else _BOLD_LETTERS_PER_INCH))
        hanging, whole = "  " * line.startswith("•"), _UNBROKEN.sub("\u00a0", line)
        printed += [(each, not number) for each in wrap(whole, letters, subsequent_indent=hanging)]
    return printed


def _height(lines: Sequence[str], width: float) -> float:
    return len(_wrapped(lines, width)) * _LINE + _PADDING


def _box(
    axes: Axes, lines: Sequence[str], left: float, top: float, width: float, aside: bool = False
) -> float:
    height = _height(lines, width)
    fill, edge = ("white", GREY) if aside else (FILL, INK)
    axes.add_patch(Rectangle((left, top), width, height, fc=fill, ec=edge, lw=0.7))
    x, align = (left + 0.07, "left") if aside else (left + width / 2, "center")
    for number, (line, is_heading) in enumerate(_wrapped(lines, width)):
        y = top + _PADDING / 2 + (number + 0.75) * _LINE
        axes.text(x, y, line, ha=align, size=7.5, weight="bold" if is_heading else "normal")
    return height


def _arrow(axes: Axes, start: tuple[float, float], end: tuple[float, float]) -> None:
    dx, dy = end[0] - start[0], end[1] - start[1]
    axes.arrow(*start, dx, dy, head_width=0.05, length_includes_head=True, color=INK, lw=0.5)
