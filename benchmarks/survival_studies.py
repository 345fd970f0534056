"""Coverage through a whole study of a time to an event, whose risks are cross-validated.

The truth is how the study's own final model does in a population that nobody leaves early.

python benchmarks/survival_studies.py [REPEATS] [--design NAME]
"""

import io
from contextlib import redirect_stderr
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd
import survival_intervals
from simulation import Tally, main

from cohortwise.modeling.data.dataset import Dataset
from cohortwise.modeling.data.time_to_event import STATUS, FollowUp
from cohortwise.modeling.prediction.evidence.gathering import gather_evidence
from cohortwise.modeling.prediction.pipeline import develop
from cohortwise.modeling.settings.study import Study

HORIZON, THRESHOLD = 5, 0.25
_POPULATION = 10_000


@dataclass(frozen=True)
class Design(survival_intervals.Design):
    """`signal` is the one true log hazard ratio, and `noise` counts the useless predictors."""

    signal: float = 0.8
    noise: int = 3


DESIGNS = {
    "Heavy censoring": Design(600, lost=0.24),
    "Noise": Design(300, signal=0, noise=10),
    "Competing event, tied times": Design(500, competing=0.3, step=0.25),
    "2 rows each": Design(300, rows=2),
}


def draw(design: Design, random: np.random.Generator) -> Dataset:
    """Of the predictor that bears on the event, 30% is missing."""
    x = random.normal(size=(design.patients, 2 + design.noise))
    event = 0.06 * np.exp(design.signal * x[:, 0])
    rival = design.competing * np.exp(0.6 * x[:, 1])
    times = random.exponential(1 / (np.array([np.full(len(x), design.lost), event, rival]) + 1e-12))
    time, status = times.min(axis=0), times.argmin(axis=0)
    time = design.step * np.ceil(time / design.step) if design.step else time
    x[random.random(len(x)) < 0.3, 0] = np.nan
    ends = {"years": time, STATUS: status, "died": 1 * ((status == 1) & (time <= HORIZON))}
    frame = pd.DataFrame(x).add_prefix("x").assign(**ends, patient=np.arange(len(x)).astype(str))
    frame = pd.concat([frame] * design.rows, ignore_index=True)
    return Dataset("made up", frame, "died", "patient", follow_up=FollowUp("years", HORIZON))


@cache
def population(design: Design) -> Dataset:
    return draw(replace(design, patients=_POPULATION, rows=1, lost=0), np.random.default_rng(0))


def one_study(design: Design, random: np.random.Generator, tally: Tally) -> None:
    study = Study(
        data={"time": "years", "horizon": HORIZON},
        split={"test_fraction": 0},
        comparison={"algorithms": ["cox"]},
        threshold={"rule": "fixed", "value": THRESHOLD},
        description={"imputations": 5},
        validation={"optimism_bootstraps": 0, "crossing_bootstraps": 0, "shap_patients": 30},
    )
    with redirect_stderr(io.StringIO()):
        development = develop(study, draw(design, random), [], "quick")
        found = gather_evidence(development, development.study.validation).internal
    everyone = population(design)
    truth = everyone.observed.performance(development.model.risk(everyone.frame), THRESHOLD)
    for ours, true in ((found, truth), (found.at_threshold, truth.at_threshold)):
        for name, each in ours.estimates.items():
            if name != "c_index":  # which depends on the censoring, by its definition
                tally.interval(name, *each.interval, true.estimates[name].estimate)
    if tested := development.description.proportional_hazards:
        tally.test("proportional hazards", tested[1])


if __name__ == "__main__":
    main(one_study, DESIGNS, 100)
