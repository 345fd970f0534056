"""How often an association study's intervals hold a planted effect.

A confounder `z` raises both the exposure `x` and the risk. Each is missing in 30% of the rows, more
often in those with the event. Or the exposure alone is missing, like a test that is ordered for
the sickest.
"""

import logging
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy.special import expit, ndtr
from simulation import Tally, main

from cohortwise.common.errors import CohortwiseError
from cohortwise.modeling.association.pipeline import study_association
from cohortwise.modeling.association.preparation import prepare
from cohortwise.modeling.data.dataset import Dataset
from cohortwise.modeling.data.time_to_event import STATUS, FollowUp
from cohortwise.modeling.settings.study import Study

STUDY = Study(
    association={"exposure": "x", "adjust": ["z", "w"], "subgroups": ["w"]},
    description={"imputations": 10},
)
WAYS = {
    "overlap": "overlap weights",
    "ate": "inverse probability weights",
    "att": "weights of the exposed",
    "matched": "matching",
}
COMPETING_HAZARD = 0.5


@dataclass(frozen=True)
class Design:
    """`effect` is a log ratio, to which `interaction` is added where `w` is 1.

    `sites` differ in exposure and in risk, and the one says nothing of the other.
    """

    patients: int = 1000
    is_drug: bool = False
    effect: float = 0.5
    interaction: float = 0.0
    bend: float = 0.0
    confounding: float = 0.8
    base: float = -1.5
    timed: bool = False
    rows: int = 1
    missing: float = 0.3
    is_ordered: bool = False
    sites: int = 0

    def shape(self, x):
        return self.effect * x + self.bend * np.sqrt(1 + x**2)

    def score(self, x, z, w):
        return self.base + self.shape(x) + self.interaction * x * w + 0.7 * z + 0.3 * w

    def risk(self, x, z, w):
        if not self.timed:
            return expit(self.score(x, z, w))
        hazard = np.exp(self.score(x, z, w))
        return hazard / (hazard + COMPETING_HAZARD) * -np.expm1(-hazard - COMPETING_HAZARD)

    def propensity(self, z, w):
        return expit(-0.7 + self.confounding * z + 0.4 * w)

    def complete(self, random, patients):
        """A patient's rows are correlated, and each by itself follows the model."""
        whose = np.repeat(np.arange(patients), self.rows)

        site = np.zeros(whose.size, dtype=int)
        if self.sites:
            shares = random.dirichlet(np.full(self.sites, 3))
            site = random.choice(self.sites, patients, p=shares)[whose]

        def normal(between_sites=0.0):
            own = (random.normal(size=patients)[whose] + random.normal(size=whose.size)) / 2**0.5
            if not (self.sites and between_sites):
                return own
            shared = random.normal(size=self.sites)[site]
            return between_sites**0.5 * shared + (1 - between_sites) ** 0.5 * own

        z, w, chance = normal(), 1.0 * (normal() > 0), ndtr(normal(0.1))
        if self.is_drug:
            x = 1.0 * (ndtr(normal(0.5)) < self.propensity(z, w))
        else:
            x = self.confounding * z / 2 + normal(0.5)
            x = x if self.bend else np.exp(x / 2) * 1.5 - 1.5  # skewed, as most markers are
        frame = pd.DataFrame({"patient": whose, "site": site, "x": x, "z": z, "w": w})
        if not self.timed:
            return frame.assign(died=1 * (chance < self.risk(x, z, w)))
        ends = np.array(
            [
                random.uniform(0.3, 3, whose.size),
                -np.log(chance) / np.exp(self.score(x, z, w)),
                random.exponential(1 / COMPETING_HAZARD, whose.size),
            ]
        )
        time, status = ends.min(axis=0), ends.argmin(axis=0)
        return frame.assign(died=1 * ((status == 1) & (time <= 1)), time=time, **{STATUS: status})

    def draw(self, random):
        frame = self.complete(random, self.patients)
        weight = 1 + 0.5 * frame["died"]
        if self.is_ordered:
            chance = expit(0.7 + 2 * frame["died"] + frame["z"] * (1 - frame["died"]))
            frame["x"] = frame["x"].where(random.random(len(frame)) < chance)
        for name in ("x", "z") * (not self.is_ordered):
            lost = random.random(len(frame)) < self.missing * weight / weight.mean()
            frame[name] = frame[name].mask(lost)
        timed = FollowUp("time", 1.0, competing_label="discharge") if self.timed else None
        return Dataset(
            "simulated", frame, "died", "patient", "site" if self.sites else None, follow_up=timed
        )


@cache
def true_differences(design):
    random = np.random.default_rng(0)
    z, w = random.normal(size=10**6), random.integers(2, size=10**6)
    score, gap = design.propensity(z, w), design.risk(1, z, w) - design.risk(0, z, w)
    tilts = score * (1 - score), None, score, np.minimum(score, 1 - score)
    return {way: np.average(gap, weights=tilt) for way, tilt in zip(WAYS, tilts, strict=True)}


@cache
def true_quartiles(design):
    frame = design.complete(np.random.default_rng(0), 200_000)
    bands = pd.get_dummies(pd.qcut(frame["x"], 4), drop_first=True, dtype=float)
    terms = sm.add_constant(np.column_stack([bands, frame[["z", "w"]]]))
    return np.exp(sm.Logit(frame["died"].to_numpy(), terms).fit(disp=0).params[1:4])


def one_study(design: Design, random: np.random.Generator, tally: Tally) -> None:
    logging.disable(logging.INFO)
    try:
        results = study_association(STUDY, prepare(STUDY, [design.draw(random)]))
    except CohortwiseError:  # too few events, so that nothing is printed
        return
    finally:
        logging.disable(logging.NOTSET)

    def add(name, estimate, truth):
        tally.interval(name, *estimate.interval, truth)

    exposure, (found,) = results.exposure, results.analyses
    main, ratio = found.main, np.exp(design.effect)
    if not (design.bend or design.interaction):
        add("Adjusted ratio", main.ratios[0], ratio)
        if main.complete_cases and not (design.timed or design.is_ordered):
            add("Complete cases", main.complete_cases[0], ratio)
    for subgroups in found.subgroups * (not design.bend):
        for w, (own,) in enumerate(subgroups.ratios):
            per = 1 if design.is_drug else exposure.sd
            add("Within a subgroup", own, np.exp(per * (design.effect + design.interaction * w)))
        if not design.interaction:
            tally.test("Test of interaction", subgroups.p)
    if (spline := found.spline) and not design.interaction:
        for at in (len(spline.values) // 10, len(spline.values) * 3 // 4):
            truth = design.shape(spline.values[at]) - design.shape(spline.reference)
            add("Spline", spline.ratios[at], np.exp(truth))
        if not design.bend:
            tally.test("Test of non-linearity", spline.nonlinear.p)
    if len(main.by_group) == 3 and not design.timed:
        for own, truth in zip(main.by_group, true_quartiles(design), strict=True):
            add("Quartiles", own, truth)
    if not (design.effect or design.bend or design.interaction or design.is_drug):
        tally.test("Test of trend", main.trend_p)
    for way, own in found.propensity.weighted.items() if found.propensity else ():
        if way in WAYS:
            add(f"Risk difference, {WAYS[way]}", own.risk_difference, true_differences(design)[way])
            if not (design.effect or design.interaction):
                add(f"Ratio, {WAYS[way]}", own.ratio, 1.0)


DESIGNS = {
    "Marker": Design(),
    "Marker, U-shaped": Design(effect=0.0, bend=1.0, base=-2.7),
    "Marker, by subgroup": Design(effect=0.0, interaction=0.8),
    "Marker, few events": Design(400, effect=0.0, base=-2.3),
    "Marker, timed, repeated": Design(400, timed=True, rows=3),
    "Drug": Design(is_drug=True),
    "Drug, by subgroup, repeated": Design(400, True, effect=-0.3, interaction=1.0, rows=3),
    "Drug, timed, no effect": Design(is_drug=True, effect=0.0, timed=True),
    "Drug, no gaps": Design(is_drug=True, effect=0.0, missing=0.0),
    "Drug, poor overlap, no gaps": Design(is_drug=True, confounding=2.0, missing=0.0),
    "Marker, timed, ordered": Design(timed=True, is_ordered=True),
    "Drug, ordered": Design(is_drug=True, is_ordered=True),
    "Drug, 20 sites": Design(is_drug=True, sites=20),
}

if __name__ == "__main__":
    main(one_study, DESIGNS, repeats=400)
