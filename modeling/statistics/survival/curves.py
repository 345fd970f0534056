"""Curves over time. They are read off on a fixed grid, so that no point is a patient's time."""

import math
from dataclasses import dataclass

import numpy as np

from cohortwise.modeling.arrays import Floats, Ints
from cohortwise.modeling.privacy.patients import count_rows
from cohortwise.modeling.statistics.estimates import Estimate, point
from cohortwise.modeling.statistics.survival.censoring import Censoring, estimate_of

_STEPS_BETWEEN_MARKS = 4


@dataclass(frozen=True)
class IncidenceCurve:
    """One minus the Kaplan-Meier curve of a group or, where an event competes, Aalen-Johansen's.

    `risks` and `new_events` go with `times`, and `at_risk` with `marks`. A further count of
    `new_events` is of those after the last time, where the total is reported too.
    """

    name: str
    times: list[float]
    risks: list[Estimate]
    new_events: list[int]
    marks: list[float]
    at_risk: list[int]


def marks_to(horizon: float) -> Floats:
    """Four to eight round times, from 0 to the horizon."""
    power = 10.0 ** math.floor(math.log10(horizon / 4))
    even = (horizon / parts for parts in (4, 5, 6, 7, 3))
    step = next((each for each in even if round(each / power, 9) % 1 == 0), None)
    step = step or next(power * each for each in (1, 2, 5, 10) if horizon / power / each < 7.5)
    return np.append(np.arange(0, horizon - step / 2, step), horizon)


def log_log(risk: Floats) -> Floats:
    return np.asarray(np.log(-np.log1p(-risk)))


def from_log_log(found: Estimate) -> Estimate:
    return Estimate(*(-np.expm1(-np.exp([found.estimate, *found.interval]))).tolist())


def risk_by(follow_up: Censoring, clusters: Ints | None) -> Estimate:
    """With Greenwood's variance, and an interval that is symmetric on the log-log scale."""
    values = follow_up.pseudo_values()
    if not 1e-9 < (risk := float(values.mean())) < 1 - 1e-9:
        return point(round(risk))
    hazard = -math.log1p(-risk)
    influence = (values - risk) / values.size / (hazard * (1 - risk))
    found = from_log_log(estimate_of(math.log(hazard), influence, clusters))
    return Estimate(risk, *found.interval)


def incidence_curve(
    name: str, time: Floats, status: Ints, horizon: float, patients: Ints | None = None
) -> IncidenceCurve:
    marks = marks_to(horizon)
    places = np.arange(1, _STEPS_BETWEEN_MARKS * (len(marks) - 1) + 1) / _STEPS_BETWEEN_MARKS
    times = np.interp(places, np.arange(len(marks)), marks)
    # Beyond the last patient's time a curve is known only if nobody was left to be censored.
    times = times[(times <= time.max()) | status[time == time.max()].all()]
    risks, new_events, earlier = [], [], np.zeros(len(time), dtype=bool)
    for each in times:
        follow_up = Censoring(time, status, each)
        risks.append(risk_by(follow_up, patients))
        new_events.append(count_rows(follow_up.event & ~earlier, patients))
        earlier = follow_up.event
    at_risk = [count_rows(time >= mark, patients) for mark in marks]
    return IncidenceCurve(name, times.tolist(), risks, new_events, marks.tolist(), at_risk)
