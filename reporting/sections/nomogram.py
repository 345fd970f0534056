"""A regression's equation as a nomogram."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator
from scipy.optimize import brentq
from scipy.special import expit

from cohortwise.modeling.data.inputs import Input
from cohortwise.modeling.prediction.development import Development
from cohortwise.modeling.statistics.calibration import risk_from_log_hazard
from cohortwise.modeling.statistics.survival.incidence import Incidence
from cohortwise.reporting.document import Block, Figure, Paragraph, Table
from cohortwise.reporting.figures.nomogram import Marks, Scale, draw_nomogram, nomogram_height
from cohortwise.reporting.names import Names
from cohortwise.reporting.wording import significant

_TALLEST_INCHES = 9.0
_PERCENTS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 95, 98, 99)
_FEWEST_RISKS = 3
_LONGEST_NAME = 9
_NO_ROOM = Paragraph("No nomogram is drawn, because the model's terms would not fit on a page.")


@dataclass(frozen=True)
class _Points:
    """The equation's sum is `base` plus `per_point` times a total, which runs from 0 to `most`."""

    scales: list[Scale]
    base: float
    per_point: float
    most: float


def nomogram_blocks(development: Development, names: Names) -> list[Block]:
    """Nothing if the model is no regression."""
    equation, inputs = development.equation, development.model.inputs
    if equation is None:
        return []
    if development.hazard_shares is not None:
        return _competing(equation, development.hazard_shares, inputs, names)
    risk_of: Any = risk_from_log_hazard if names.follow_up else expit
    return [nomogram(equation, inputs, names, risk_of) or _NO_ROOM]


def nomogram(
    equation: pd.DataFrame, inputs: Sequence[Input], names: Names, risk_of: Callable[[float], float]
) -> Figure | None:
    """`inputs` are shareable, so that their ranges end at no patient's extreme.

    `risk_of` gives the risk from the equation's sum, and rises with it.
    """
    if not (points := _points(equation, inputs, names)):
        return None
    axis = _risk_axis(lambda total: risk_of(points.base + points.per_point * total), points.most)
    last = "read the risk below that total"
    return _figure("nomogram", "Nomogram of the model.", points, *axis, names, last)


def _competing(
    equation: pd.DataFrame, shares: pd.DataFrame, inputs: Sequence[Input], names: Names
) -> list[Block]:
    """The risk follows from two sums, so it takes two nomograms and a table."""
    event = _points(equation, inputs, names)
    rival = _points(equation.assign(coefficient=equation["competing"]), inputs, names)
    if not (event and rival):
        return [_NO_ROOM]
    down, across = (
        np.array(MaxNLocator(bins, steps=[1, 2, 5]).tick_values(0, each.most))
        for bins, each in ((25, event), (9, rival))
    )
    incidence, rows = Incidence(shares.to_numpy().T), []
    for total in down:
        own = np.full(len(across), event.base + event.per_point * total)
        risks = incidence.risk(np.array([own, rival.base + rival.per_point * across]))
        rows.append([f"{total:g}", *(significant(100 * risk, 2) for risk in risks)])
    last = "look up both causes' totals in the table of risks"
    return [
        _figure(
            "nomogram", "Nomogram: points for the event.", event, (0, event.most), [], names, last
        ),
        _figure(
            "nomogram_competing",
            "Nomogram: points for the competing event.",
            rival,
            (0, rival.most),
            [],
            names,
            last,
        ),
        Table(
            "nomogram_risks",
            f"Risk (%) of {names.outcome_in_sentence}, by the two nomograms' totals.",
            ["Points for the event", *(f"{total:g}" for total in across)],
            rows,
            note="Each column is a total of points for the competing event.",
        ),
    ]


def _figure(
    name: str,
    caption: str,
    points: _Points,
    totals: tuple[float, float],
    risks: Marks,
    names: Names,
    last: str,
) -> Figure:
    outcome = names.outcome_in_sentence
    curves = "For a value between two on a curve, read along the line that joins them. "
    return Figure(
        name,
        caption,
        partial(draw_nomogram, scales=points.scales, totals=totals, risks=risks, outcome=outcome),
        nomogram_height(points.scales),
        note="Find each of the patient's values on its axis, and read its points on the top scale. "
        f"{curves * any(each.joined for each in points.scales)}Add them up, and {last}. The axes "
        "leave out the most extreme values; for those, use the equation. The risk is before any "
        "recalibration.",
    )


def _points(equation: pd.DataFrame, inputs: Sequence[Input], names: Names) -> _Points | None:
    terms = {name: equation[equation["predictor"] == name] for name in equation["predictor"]}
    inputs = [item for item in inputs if item.name in terms]
    effects = {item.name: _effects(item, terms[item.name]) for item in inputs}
    least = {name: min(marks)[0] for name, marks in effects.items()}
    spans = {name: max(marks)[0] - least[name] for name, marks in effects.items()}
    if not (per_point := max(spans.values(), default=0) / 100):
        return None
    scales = []
    for item in sorted(inputs, key=lambda item: -spans[item.name]):
        marks = [((x - least[item.name]) / per_point, text) for x, text in effects[item.name]]
        is_curve = "low" in equation and not item.levels
        is_listed = is_curve or item.levels > 2 or any(len(t) > _LONGEST_NAME for _, t in marks)
        first = 0 if item.levels else _first_step(_values(item))
        scales.append(Scale(names.with_unit(item.name), marks, is_listed, first, is_curve))
    base = (terms[""]["coefficient"].sum() if "" in terms else 0) + sum(least.values())
    points = _Points(scales, base, per_point, sum(spans.values()) / per_point)
    return points if nomogram_height(scales) <= _TALLEST_INCHES else None


def _effects(item: Input, terms: pd.DataFrame) -> Marks:
    """What each of some values adds to the equation's sum."""
    coefficients = terms["coefficient"].to_numpy()
    if item.levels:
        levels = item.categories or (0.0, 1.0)
        return list(zip((0.0, *coefficients), map(item.name_of, levels), strict=True))
    if "low" in terms:
        values = [terms["low"].iloc[0], *terms["high"]]
        heights = np.cumsum([0, *coefficients * np.diff(values)])
    else:
        values = _values(item)
        heights = coefficients[0] * np.array(values)
    return [(h, item.name_of(x).replace("-", "−")) for h, x in zip(heights, values, strict=True)]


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
