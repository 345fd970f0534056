"""Draws a figure at the chosen width, with the user's titles, and all its text on the canvas."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from textwrap import fill
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.text import Text

from cohortwise.modeling.settings.outputs import FigureSettings, OneFigure
from cohortwise.reporting.document import SYNTHETIC_MARK, Figure
from cohortwise.reporting.style import GREY, Drawing, figure_style, panel_letter

MM_PER_INCH = 25.4
_MARK_INCHES, _TITLE_LINE_INCHES, _TALLEST_INCHES = 0.13, 0.17, 9.2
_TITLE_LETTERS_PER_INCH = 11
_NARROWEST = 0.8  # of its own width, at which a figure still holds its text at full size
_SHRINK, _TRIES, _PASSES = 0.88, 6, 3
_LEGEND_SPACES = ("handlelength", "handletextpad", "columnspacing", "labelspacing", "borderpad")


@dataclass(frozen=True)
class _Size:
    width: float
    height: float
    text: float = 1.0
    stacked: bool = False


def drawing_of(figure: Figure, synthetic: bool, settings: FigureSettings) -> Drawing:
    """Laid out, and ready to be saved in any format."""
    own = settings.each.get(figure.name, OneFigure())
    with figure_style():
        size = _size(figure, own.width_mm or settings.width_mm)
        for attempt in range(_TRIES):
            drawing = _drawn(figure, size, size.text * _SHRINK**attempt, own, synthetic)
            drawing.set_dpi(settings.dpi)
            if _lay_out(drawing):
                break
    return drawing


def _size(figure: Figure, width_mm: float | None) -> _Size:
    if width_mm is None:
        return _Size(figure.width, figure.height)
    width = width_mm / MM_PER_INCH
    ratio = width / figure.width
    if ratio >= _NARROWEST:
        return _Size(width, max(min(figure.height * ratio, _TALLEST_INCHES), figure.height))
    figure.draw(trial := Drawing((figure.width, figure.height)))
    if trial.across > 1 and (height := figure.height * trial.across) <= _TALLEST_INCHES:
        return _Size(width, height, min(ratio * trial.across / _NARROWEST, 1), stacked=True)
    return _Size(width, figure.height * ratio / _NARROWEST, ratio / _NARROWEST)


def _drawn(figure: Figure, size: _Size, scale: float, own: OneFigure, synthetic: bool) -> Drawing:
    title = fill(own.title, int(size.width * _TITLE_LETTERS_PER_INCH / scale))
    above = _TITLE_LINE_INCHES * len(title.splitlines()) * scale
    height = size.height + above + _MARK_INCHES * synthetic
    top = size.height / height
    layout = ConstrainedLayoutEngine(rect=(0, 0, 1, top), wspace=0.04, hspace=0.04)
    drawing = Drawing((size.width, height), layout=layout)
    FigureCanvasAgg(drawing)
    drawing.stacked, drawing.text_scale = size.stacked, scale
    spaces: list[Any] = [f"legend.{name}" for name in _LEGEND_SPACES]
    with matplotlib.rc_context({key: matplotlib.rcParams[key] * scale for key in spaces}):
        figure.draw(drawing)
    _retitle(drawing, own)
    if title:
        drawing.text(0.5, top, title, ha="center", va="bottom", size=9, weight="bold")
    if scale < 1:
        for text in set(drawing.findobj(Text)):
            text.set_fontsize(float(text.get_fontsize()) * scale)
    if synthetic:
        place = top + above / height
        drawing.text(0.995, place, SYNTHETIC_MARK, ha="right", va="bottom", size=6.5, color=GREY)
    return drawing


def _retitle(drawing: Drawing, own: OneFigure) -> None:
    all_axes = [axes for axes in drawing.axes if axes.get_label() != "<colorbar>"]

    def given(texts: Sequence[str], has: Sequence[str]) -> Iterator[tuple[Axes, str]]:
        """One text is for each panel that has such a title, or for all if none has."""
        if len(texts) == 1:
            titled = [axes for axes, old in zip(all_axes, has, strict=True) if old or not any(has)]
            return ((axes, texts[0]) for axes in titled)
        return zip(all_axes, texts, strict=False)

    for axes, text in given(own.x_axis, [each.get_xlabel() for each in all_axes]):
        axes.set_xlabel(text)
    for axes, text in given(own.y_axis, [each.get_ylabel() for each in all_axes]):
        axes.set_ylabel(text)
    for axes, text in given(own.panel_titles, [each.get_title("left") for each in all_axes]):
        axes.set_title(panel_letter(axes, all_axes.index(axes)) + text, loc="left")


def _lay_out(drawing: Drawing) -> bool:
    """Whether it all fits.

    The layout makes room for a title's height but not for its length, and it may need another pass
    once the ticks have changed. Where it finds no room at all, it warns and moves nothing.
    """
    layout, fits = drawing.get_layout_engine(), False
    assert layout is not None
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "constrained_layout not applied")
        for _ in range(_PASSES):
            layout.execute(drawing)
            if not sum(map(_wrap_titles, drawing.axes)):
                corners = drawing.get_tightbbox().get_points()
                if fits := all(drawing.bbox_inches.padded(0.002).contains(*xy) for xy in corners):
                    break
    drawing.set_layout_engine(None)
    return fits


def _wrap_titles(axes: Axes) -> int:
    """Break each title that is too long for its panel into lines. Returns how many were."""
    box, canvas, broken = axes.bbox, axes.figure.bbox, 0
    slack = 0.1 * axes.figure.dpi
    is_alone = len(axes.figure.axes) == 1
    across = min(box.x0 + box.x1, 2 * canvas.width - box.x0 - box.x1)
    upright = min(box.y0 + box.y1, 2 * canvas.height - box.y0 - box.y1)
    titles = [each for each in axes.get_children() if isinstance(each, Text)]
    rooms = {
        axes.xaxis.label: across if is_alone else min(across, box.width + 3 * slack),
        axes.yaxis.label: upright if is_alone else min(upright, box.height + 3 * slack),
    } | {
        title: min(canvas.width - box.x0, box.width + 3 * slack)
        for title in titles
        if title not in axes.texts
    }
    for text, room in rooms.items():
        words, is_upright = text.get_text(), text is axes.yaxis.label
        letters = max(map(len, words.splitlines()), default=0)
        while letters > 1 and text.get_window_extent().size[int(is_upright)] > 0.97 * room:
            letters, broken = int(0.85 * letters), broken + 1
            text.set_text(fill(words, letters))
    return broken
