"""A regression's equation as a nomogram."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator
from scipy.optimize import brentq
from scipy.special import expit

from cohortwise.modeling.data.inputs import Input
from cohortwise.modeling.prediction.development import Development
from cohortwise.reporting.document import Figure
from cohortwise.reporting.figures.nomogram import Marks, Scale, draw_nomogram, nomogram_height
from cohortwise.reporting.names import Names, uncapitalised

_TALLEST_INCHES = 8.6
_PERCENTS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 95, 98, 99)
_FEWEST_RISKS = 3
_LONGEST_NAME = 9


def nomogram_figure(
    development: Development, names: Names, risk_of: Callable[[float], float] = expit
) -> Figure | None:
    """None if the model is no regression, or has more predictors than fit a page.

    `risk_of` gives the risk from the equation's sum, and rises with it.
    """
    if development.equation is None:
        return None
    return nomogram(development.equation, development.model.inputs, names, risk_of)


def nomogram(
    equation: pd.DataFrame, inputs: Sequence[Input], names: Names, risk_of: Callable[[float], float]
) -> Figure | None:
    """`inputs` are shareable, so that their ranges end at no patient's extreme."""

    def coefficients(predictor: str) -> list[float]:
        return equation.loc[equation["predictor"] == predictor, "coefficient"].tolist()

    effects = {item.name: _effects(item, coefficients(item.name)) for item in inputs}
    least = {name: min(marks)[0] for name, marks in effects.items()}
    spans = {name: max(marks)[0] - least[name] for name, marks in effects.items()}
    if not (per_point := max(spans.values()) / 100):
        return None
    scales = [
        Scale(
            names.with_unit(item.name),
            [((x - least[item.name]) / per_point, text) for x, text in effects[item.name]],
            item.levels > 2 or any(len(text) > _LONGEST_NAME for _, text in effects[item.name]),
            0 if item.levels else _first_step(_values(item)),
        )
        for item in sorted(inputs, key=lambda item: -spans[item.name])
    ]
    if (height := nomogram_height(scales)) > _TALLEST_INCHES:
        return None
    base, most = sum(coefficients("")) + sum(least.values()), sum(spans.values()) / per_point
    totals, risks = _risk_axis(lambda total: risk_of(base + per_point * total), most)
    outcome = uncapitalised(names.outcome)
    return Figure(
        "nomogram",
        "Nomogram of the model.",
        partial(draw_nomogram, scales=scales, totals=totals, risks=risks, outcome=outcome),
        height,
        note="Find each of the patient's values on its axis, and read its points on the top scale. "
        "Add them up, and read the risk below that total. The axes leave out the most extreme "
        "values; for those, use the equation. The risk is before any recalibration.",
    )


def _effects(item: Input, coefficients: Sequence[float]) -> Marks:
    """What each of some values adds to the equation's sum."""
    if item.levels:
        levels = item.categories or (0.0, 1.0)
        return list(zip((0.0, *coefficients), map(item.name_of, levels), strict=True))
    return [(coefficients[0] * x, item.name_of(x).replace("-", "−")) for x in _values(item)]


def _values(item: Input) -> list[float]:
    is_whole = all(float(each).is_integer() for each in (item.low, item.typical, item.high))
    locator = MaxNLocator(16, steps=[1, 2, 5], integer=is_whole)
    ticks = np.round(locator.tick_values(item.low, item.high), 10) + 0.0
    return list(map(float, ticks[(ticks >= item.low) & (ticks <= item.high)]))


def _first_step(values: Sequence[float]) -> int:
    return round(values[0] / (values[1] - values[0]))


def _risk_axis(risk_at: Callable[[float], float], most: float) -> tuple[tuple[float, float], Marks]:
    """The totals to show, which stop where the risk hardly changes, and round risks at theirs."""
    low, high = 100 * risk_at(0), 100 * risk_at(most)
    percents: Sequence[float] = [each for each in _PERCENTS if low < each < high]
    if len(percents) < _FEWEST_RISKS:
        percents = [each for each in MaxNLocator(8).tick_values(low, high) if low < each < high]

    def total_at(percent: float) -> float:
        return float(brentq(lambda total: 100 * risk_at(total) - percent, 0, most))

    marks = [(total_at(each), f"{each:.6g}") for each in percents]
    first = marks[0][0] if percents[0] == _PERCENTS[0] else 0.0
    last = marks[-1][0] if percents[-1] == _PERCENTS[-1] else most
    return (first, last), marks
