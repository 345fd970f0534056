"""Whether the exposed and the unexposed overlap, and how alike weighting makes them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from cohortwise.reporting.figures.rows import label_rows
from cohortwise.reporting.style import BLUE, GREY, INK, RED, point, wrap

BALANCED = 0.1


def draw_overlap(
    figure: Figure, edges: Sequence[float], counts: Mapping[str, Sequence[float]]
) -> None:
    """The first group goes below the line."""
    axes = figure.add_subplot()
    for sign, colour, (name, own) in zip((-1, 1), (BLUE, RED), counts.items(), strict=True):
        heights = sign * np.array(own) / max(sum(own), 1)
        look: dict[str, Any] = {"color": colour, "ec": "white", "lw": 0.4, "label": wrap(name, 30)}
        axes.bar(edges[:-1], heights, np.diff(edges), align="edge", **look)
    axes.axhline(0, color=INK, lw=0.6)
    axes.set(xlabel="Propensity score", ylabel="Share of the group", xlim=(0, edges[-1]))
    axes.yaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5]))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{abs(share):.0%}"))
    figure.legend(loc="outside lower center", ncols=2, reverse=True)


def draw_balance(
    figure: Figure, labels: Sequence[str], gaps: Mapping[str, Sequence[float]]
) -> None:
    axes = figure.add_subplot()
    for index, (name, values) in enumerate(gaps.items()):
        axes.plot(values, range(len(labels)), ls="", label=name, alpha=0.85, **point(index))
    axes.axvline(BALANCED, color=GREY, ls="--", lw=0.8)
    label_rows(axes, labels)
    axes.grid(axis="y")
    axes.set(xlabel="Absolute standardised difference")
    figure.legend(loc="outside lower center", ncols=2)
