"""The one style of every figure. The colours are Okabe and Ito's, safe for colour-blind readers."""

from contextlib import AbstractContextManager
from functools import cache
from io import BytesIO
from textwrap import fill
from typing import Any

import matplotlib.style
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backend_bases import RendererBase
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

BLUE, RED, GREEN, PURPLE = "#0072B2", "#D55E00", "#009E73", "#CC79A7"
ORANGE, SKY, INK, GREY, PALE = "#E69F00", "#56B4E9", "#222222", "#777777", "#DDDDDD"
COLOURS = (BLUE, RED, GREEN, PURPLE, ORANGE, SKY, INK)
LOW_TO_HIGH = LinearSegmentedColormap.from_list("low_to_high", [BLUE, "#B9B4B0", RED])
DIVERGING = LinearSegmentedColormap.from_list("diverging", [BLUE, "#FFFFFF", RED])
DPI, NOTEBOOK_DPI = 300, 110

_DASHES = ("-", (0, (4, 1.5)), (0, (1, 1.2)))
_MARKERS = "osD^vPX"
_LATIN_FONTS = ("Arial", "Helvetica", "Liberation Sans")
_EAST_ASIAN_FONTS = (
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "Microsoft YaHei",
    "Malgun Gothic",
    "Arial Unicode MS",
)


class Drawing(Figure):
    """A matplotlib figure that is drawn in our style, and that a notebook shows without pyplot.

    `across` is how many of its panels stand side by side, unless they are `stacked`.
    """

    across = 1
    stacked = False
    text_scale = 1.0
    saved_dpi = DPI

    def draw(self, renderer: RendererBase) -> None:
        with figure_style():
            super().draw(renderer)

    def savefig(self, *arguments: Any, **options: Any) -> None:
        options.setdefault("dpi", self.saved_dpi)
        with figure_style():
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        self.savefig(png := BytesIO(), format="png", dpi=2 * NOTEBOOK_DPI)
        return png.getvalue(), {"width": round(self.get_figwidth() * NOTEBOOK_DPI)}


def line(index: int) -> dict[str, Any]:
    """The look of the index-th curve: dashes tell curves apart once the colours run out."""
    lap, place = divmod(index, len(COLOURS))
    return {"color": COLOURS[place], "linestyle": _DASHES[lap % len(_DASHES)]}


def point(index: int) -> dict[str, Any]:
    return {"color": COLOURS[index % len(COLOURS)], "marker": _MARKERS[index % len(_MARKERS)]}


def wrap(label: str, width: int = 38, lines: int = 2) -> str:
    return fill(label, width, max_lines=lines, placeholder="…")


def panels(figure: Figure, count: int, columns: int, **shared: Any) -> list[Axes]:
    """`count` axes in rows of `columns`."""
    columns = min(columns, count)
    axes = list(figure.subplots(-(-count // columns), columns, squeeze=False, **shared).flat)
    for spare in axes[count:]:
        spare.remove()
    return axes[:count]


def stacking_panels(figure: Figure, count: int, columns: int) -> list[Axes]:
    """Panels that share no axis, and so go one above the other in a narrow figure."""
    if isinstance(figure, Drawing):
        figure.across = min(columns, count)
        columns = 1 if figure.stacked else columns
    return panels(figure, count, columns)


def is_stacked(figure: Figure) -> bool:
    return isinstance(figure, Drawing) and figure.stacked


def panel_letter(axes: Axes, index: int) -> str:
    return f"{chr(ord('A') + index % 26)}  " if len(axes.figure.axes) > 1 else ""


def title_panel(axes: Axes, index: int, title: str, width: int = 40) -> None:
    axes.set_title(wrap(panel_letter(axes, index) + title, width, lines=3))


def ratio_ticks(axis: Axis) -> None:
    """Round ratios along a logarithmic axis, as finely as its range has room for."""
    low, high = axis.get_view_interval()
    if high / low < 5:
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5]))
    else:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high / low < 500 else (1,)))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_locator(NullLocator())


def figure_style() -> AbstractContextManager[None]:
    """Our settings and no others, whatever the user's own matplotlibrc says."""
    return matplotlib.style.context(["default", _settings()])


@cache
def _settings() -> dict[str, Any]:
    installed = set(font_manager.get_font_names())
    latin = [name for name in _LATIN_FONTS if name in installed][:1]
    east_asian = [name for name in _EAST_ASIAN_FONTS if name in installed]
    return {
        "font.family": [*latin, "DejaVu Sans", *east_asian],
        "font.size": 8,
        "text.parse_math": False,  # a column named "$a$" stays text
        "text.color": INK,
        "text.hinting": "no_hinting",
        "axes.titlesize": 8.5,
        "axes.titleweight": "bold",
        "axes.titlelocation": "left",
        "axes.titley": 1.0,  # a fixed place spares matplotlib a search at every draw
        "axes.labelcolor": INK,
        "axes.edgecolor": INK,
        "axes.linewidth": 0.6,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "axes.formatter.useoffset": False,
        "axes.prop_cycle": cycler(color=COLOURS),
        "grid.color": PALE,
        "grid.linewidth": 0.5,
        "lines.linewidth": 1.2,
        "lines.markersize": 3.5,
        "xtick.labelsize": 7.5,
        "ytick.labelsize": 7.5,
        "xtick.major.width": 0.6,
        "ytick.major.width": 0.6,
        "xtick.major.size": 2.5,
        "ytick.major.size": 2.5,
        "legend.fontsize": 7,
        "legend.frameon": False,
        "pdf.fonttype": 42,  # journals refuse the default, Type 3
        "svg.fonttype": "none",  # text stays text, which an editor can change
        "svg.hashsalt": "cohortwise",  # the same figure gives the same file
    }
