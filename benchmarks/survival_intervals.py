"""Coverage of the intervals of a time-to-event outcome, for given risks in new patients.

python benchmarks/survival_intervals.py [REPEATS] [--design NAME]

The truth of most figures is their value in a large population that nobody leaves early.
"""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from simulation import Tally, main

from cohortwise.modeling.data.time_to_event import TimeToEvent
from cohortwise.modeling.statistics.calibration import log_hazard, risk_from_log_hazard
from cohortwise.modeling.statistics.discrimination import compare_aucs
from cohortwise.modeling.statistics.reclassification import reclassification
from cohortwise.modeling.statistics.survival.cox import proportional_hazards
from cohortwise.modeling.statistics.thresholds import net_benefit_difference
from cohortwise.modeling.validation.sites import across_sites

HORIZON, THRESHOLD = 5, 0.25
TOO_HIGH = 0.3  # the model's log hazard, over the true one
_POPULATION = 200_000


@dataclass(frozen=True)
class Design:
    """`lost` and `competing` are hazards. Times are rounded up to `step`, if there is one."""

    patients: int
    lost: float = 0.1
    competing: float = 0.0
    rows: int = 1
    sites: int = 0
    step: float = 0.0


DESIGNS = {
    "600 patients": Design(600),
    "200 patients": Design(200),
    "Heavy censoring": Design(1000, lost=0.24),
    "Competing event": Design(800, competing=0.1),
    "Tied times": Design(800, competing=0.1, step=0.25),
    "2 rows each": Design(400, rows=2),
    "12 sites": Design(2400, sites=12),
}


def draw(design: Design, random: np.random.Generator):
    """The outcome, the model's and a rival's risks, and each row's patient and predictors."""
    a, b, noise = random.normal(size=(3, design.patients))
    event, rival = 0.06 * np.exp(0.8 * a), design.competing * np.exp(0.6 * b) + 1e-12
    times = random.exponential(1 / np.array([np.full(a.size, design.lost + 1e-12), event, rival]))
    time = times.min(axis=0)
    time = design.step * np.ceil(time / design.step) if design.step else time
    true = log_hazard(event / (event + rival) * -np.expm1(-HORIZON * (event + rival)))
    risks = risk_from_log_hazard(np.array([true + TOO_HIGH, (true - 1.2) / 2 + noise / 3]))
    patient = np.repeat(np.arange(a.size), design.rows)
    y = TimeToEvent.at(HORIZON, time, times.argmin(axis=0))
    return y[patient], *risks[:, patient], patient, np.column_stack([a, b])[patient]


def figures(y, risk, rival, patient) -> dict:
    found, ranking = y.performance(risk, THRESHOLD, patient), y.ranking(risk, patient)
    moved = reclassification(ranking, rival, THRESHOLD)
    return {
        **found.estimates,
        **found.at_threshold.estimates,
        "auc_difference": compare_aucs(ranking, y.ranking(rival, patient)).difference,
        "net_benefit_difference": net_benefit_difference(ranking, rival, THRESHOLD),
        "nri": moved.nri.overall,
        "idi": moved.idi,
        "auc_at_2": found.curves.auc_over_time.get(2, found.mean_risk),
        "highest_third": found.curves.by_risk_group[-1].risks[-1],
    }


@cache
def truths(design: Design) -> dict[str, float]:
    whole = replace(design, patients=_POPULATION, rows=1, sites=0, lost=0)
    y, *risks, _, _ = draw(whole, np.random.default_rng(0))
    found = {
        name: getattr(each, "estimate", np.nan) for name, each in figures(y, *risks, None).items()
    }
    # Harrell's C depends on the censoring, by its definition.
    y, risk, *_ = draw(replace(whole, lost=design.lost), np.random.default_rng(0))
    exact = {"calibration_in_the_large": -TOO_HIGH, "calibration_intercept": -TOO_HIGH}
    return (
        found
        | exact
        | {"calibration_slope": 1, "c_index": y.in_a_group(risk, None)["c_index"].estimate}
    )


def one(design: Design, random: np.random.Generator, tally: Tally) -> None:
    y, risk, rival, patient, x = draw(design, random)
    truth = truths(replace(design, patients=0, rows=1, sites=0))
    if design.sites:
        across = across_sites(y, risk, patient % design.sites)
        found = {name: each.mean for name, each in across.pooled.items() if each}
        for name, each in found.items():
            tally.interval(f"pooled {name}", *each.interval, truth[name])
        return
    for name, each in figures(y, risk, rival, patient).items():
        if hasattr(each, "interval"):
            tally.interval(name, *each.interval, truth[name])
    if design.rows == 1:
        low, high = y.regression(x).estimates()[0].interval
        tally.interval("log hazard ratio", low, high, 0.8)
        tally.test("proportional hazards", proportional_hazards(y.risk_sets, x, np.arange(2))[1])


if __name__ == "__main__":
    main(one, DESIGNS, 400)
