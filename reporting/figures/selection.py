"""Penalty paths, Boruta's boxes, the overlap of selectors, folds' scores, and heat maps."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Patch

from cohortwise.reporting.figures.rows import label_rows
from cohortwise.reporting.style import (
    BLUE,
    COLOURS,
    DIVERGING,
    GREY,
    INK,
    ORANGE,
    PALE,
    RED,
    SKY,
    line,
    panels,
    title_panel,
    wrap,
)
from cohortwise.reporting.wording import capitalised, fixed, p_value

_NAMED_PATHS = 9
_DECISIONS = {"confirmed": SKY, "tentative": ORANGE, "rejected": "white", "shadow": GREY}
_MOST_NUMBERED_CELLS = 14
# By the number of sets: each circle's centre, its name's place, and each region's place.
_CENTRES: dict[int, list[tuple[float, float]]] = {
    2: [(-0.5, 0), (0.5, 0)],
    3: [(-0.5, 0.3), (0.5, 0.3), (0, -0.55)],
}
_NAMES = {2: [(-0.8, 1.15), (0.8, 1.15)], 3: [(-0.9, 1.45), (0.9, 1.45), (0, -1.72)]}
_REGIONS: dict[int, dict[tuple[int, ...], tuple[float, float]]] = {
    2: {(0,): (-1, 0), (1,): (1, 0), (0, 1): (0, 0)},
    3: {
        (0,): (-0.95, 0.5),
        (1,): (0.95, 0.5),
        (2,): (0, -1.1),
        (0, 1): (0, 0.75),
        (0, 2): (-0.62, -0.35),
        (1, 2): (0.62, -0.35),
        (0, 1, 2): (0, 0),
    },
}


def draw_path(
    figure: Figure, coefficients: pd.DataFrame, deviance: pd.DataFrame, marks: Mapping[str, float]
) -> None:
    left, right = panels(figure, 2, 2)
    x = np.log(coefficients.index.to_numpy(dtype=float))
    left.plot(x, coefficients.to_numpy(), color=PALE, lw=0.6)
    for index, term in enumerate(coefficients.abs().sum().nlargest(_NAMED_PATHS).index):
        left.plot(x, coefficients[term], label=wrap(term, 38, 1), lw=1, **line(index))
    right.errorbar(
        x, deviance["mean"], deviance["se"], fmt="o", ms=2.5, c=BLUE, ecolor=GREY, lw=0.6
    )
    for (name, penalty), side in zip(marks.items(), ("right", "left"), strict=True):
        for axes in (left, right):
            axes.axvline(np.log(penalty), color=GREY, ls="--", lw=0.8)
        place = right.get_xaxis_transform()
        right.text(np.log(penalty), 0.98, f" {name} ", transform=place, ha=side, va="top", size=7)
    left.set(xlabel="Penalty, log λ", ylabel="Standardised coefficient")
    right.set(xlabel="Penalty, log λ", ylabel="Cross-validated deviance")
    title_panel(left, 0, "Coefficients")
    title_panel(right, 1, "Fit")
    figure.legend(loc="outside lower center", ncols=3)


def draw_boruta(figure: Figure, boxes: Sequence[tuple[str, str, Sequence[float]]]) -> None:
    """Each box is a label, a decision, and five values from the lowest to the highest."""
    axes = figure.add_subplot()
    labels, decisions, values = zip(*boxes, strict=True)
    least, lower, median, upper, most = np.transpose(values)
    y = np.arange(len(boxes))
    axes.hlines(y, least, most, color=INK, lw=0.5, zorder=0)
    fills = [_DECISIONS[decision] for decision in decisions]
    axes.barh(y, upper - lower, 0.65, left=lower, color=fills, ec=INK, lw=0.5)
    axes.vlines(median, y - 0.32, y + 0.32, color=INK, lw=0.9)
    label_rows(axes, labels)
    axes.set(xlabel="Importance, in multiples of the mean shadow's", xlim=(0, 1.03 * most.max()))
    keys = [
        Patch(fc=fill, ec=INK, lw=0.5, label=capitalised(name)) for name, fill in _DECISIONS.items()
    ]
    axes.legend(handles=keys, loc="lower right")


def draw_overlap(figure: Figure, chosen: Mapping[str, Sequence[str]]) -> None:
    """A Venn diagram of two or three sets."""
    axes = figure.add_subplot(aspect="equal", xlim=(-1.9, 1.9))
    axes.set_axis_off()
    sets = [set(each) for each in chosen.values()]
    regions = Counter(
        tuple(index for index, each in enumerate(sets) if name in each)
        for name in set().union(*sets)
    )
    for index, (name, members) in enumerate(chosen.items()):
        circle = Circle(_CENTRES[len(sets)][index], 1, fc=(COLOURS[index], 0.2), ec=COLOURS[index])
        axes.add_patch(circle)
        axes.text(*_NAMES[len(sets)][index], f"{name} ({len(members)})", ha="center", va="center")
    for region, place in _REGIONS[len(sets)].items():
        axes.text(*place, str(regions[region]), ha="center", va="center", size=11)
    axes.set_ylim((-1.1, 1.3) if len(sets) == 2 else (-1.85, 1.6))


def draw_correlations(figure: Figure, matrix: pd.DataFrame, scale: str) -> None:
    axes = figure.add_subplot()
    values = matrix.to_numpy(dtype=float)
    cells = axes.pcolormesh(
        _below_diagonal(values), cmap=DIVERGING, vmin=-1, vmax=1, ec="white", lw=0.4
    )
    _label_triangle(axes, list(matrix.index), 7 if len(matrix) <= 25 else 6)
    if len(matrix) <= _MOST_NUMBERED_CELLS:
        for row, column in zip(*np.tril_indices(len(matrix), -1), strict=True):
            text = fixed(values[row, column])
            text = text.replace("0.", ".") if len(matrix) > 6 else text
            axes.text(column + 0.5, row - 0.5, text, ha="center", va="center", size=6.5)
    figure.colorbar(
        cells, cax=axes.inset_axes((0.9, 0.55, 0.03, 0.42)), label=scale, ticks=[-1, 0, 1]
    )


def draw_fold_scores(figure: Figure, scores: Mapping[str, Sequence[float]], axis: str) -> None:
    """A row for each algorithm, with a dot for each fold and a diamond at their mean."""
    axes = figure.add_subplot()
    for row, values in enumerate(scores.values()):
        axes.plot(values, [row] * len(values), "o", color=BLUE, alpha=0.5, mew=0)
        axes.plot(np.mean(values), row, "D", color=RED)
    label_rows(axes, list(scores))
    axes.grid(axis="y")
    axes.set_xlabel(axis)


def draw_p_values(figure: Figure, matrices: Mapping[str, pd.DataFrame]) -> None:
    """Cells are shaded by how small the p-value is."""
    small = len(next(iter(matrices.values()))) > 6
    all_axes = panels(figure, len(matrices), len(matrices))
    for index, (axes, (title, matrix)) in enumerate(zip(all_axes, matrices.items(), strict=True)):
        values = matrix.to_numpy(dtype=float)
        shade = 0.08 + np.digitize(values, [0.05, 0.01, 0.001]) / 6
        axes.pcolormesh(_below_diagonal(shade), cmap="Blues", vmin=0, vmax=1, ec="white", lw=0.6)
        _label_triangle(axes, list(matrix.index), 7)
        for row, column in zip(*np.tril_indices(len(matrix), -1), strict=True):
            text = p_value(values[row, column])
            text = text.replace("0.", ".") if small else text
            size = min(7.5, 58 / len(matrix))
            axes.text(column + 0.5, row - 0.5, text, ha="center", va="center", size=size)
        if index:
            axes.set_yticks([])
        title_panel(axes, index, title)


def _below_diagonal(values: np.ndarray) -> np.ndarray:
    return np.where(np.tri(len(values), k=-1, dtype=bool), values, np.nan)[1:, :-1]


def _label_triangle(axes: Axes, labels: Sequence[str], size: float) -> None:
    short, middles = [wrap(label, 36, 1) for label in labels], np.arange(len(labels) - 1) + 0.5
    axes.set_xticks(middles, short[:-1], rotation=50, ha="right", rotation_mode="anchor", size=size)
    axes.set_yticks(middles, short[1:], size=size)
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
