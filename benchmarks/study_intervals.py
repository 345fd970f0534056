"""Coverage through a whole study, from cleaning and imputation to the last sensitivity analysis.

The truth is how the study's own final model does in the population that its patients came from.

python benchmarks/study_intervals.py [REPEATS]
"""

import io
import sys
from contextlib import redirect_stderr
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from designs import Design, population, true_values
from intervals import THRESHOLD, add
from simulation import Tally, simulate, table

from cohortwise.modeling.algorithms.catalog import PLAIN_LOGISTIC
from cohortwise.modeling.develop import develop
from cohortwise.modeling.development import Development
from cohortwise.modeling.recipe import refit
from cohortwise.modeling.study import Study
from cohortwise.modeling.validation.evidence import gather_evidence
from cohortwise.modeling.validation.results import INTERNAL, Evidence

_POPULATION = 12_000


@dataclass(frozen=True)
class Plan:
    design: Design
    test_fraction: float = 0
    external: Design | None = None
    algorithm: str = "logistic"


PLANS = {
    "Cross-validation": Plan(Design(500, rows=1.5, missing=0.3)),
    "Cross-validation, noise": Plan(Design(300, signal=0, missing=0.3, noise_columns=12)),
    "Cross-validation, weak": Plan(Design(400, signal=0.5, missing=0.3, noise_columns=12)),
    "Cross-validation, XGBoost": Plan(Design(600, missing=0.3), algorithm="xgboost"),
    "Small sites": Plan(Design(1000, rows=1.2, sites=25, spread=0.4, uneven=0.5, missing=0.3)),
    "Test and external sets": Plan(
        Design(700, rows=2, missing=0.3),
        test_fraction=0.4,
        external=Design(800, rows=1.5, sites=20, spread=0.4, intercept=-1.9, missing=0.3),
    ),
}


def one_study(plan: Plan, random: np.random.Generator, tally: Tally) -> None:
    study = Study(
        data={"predictors": plan.design.predictors},
        split={"test_fraction": plan.test_fraction},
        comparison={"algorithms": [plan.algorithm]},
        threshold={"rule": "fixed", "value": THRESHOLD},
        validation={
            "optimism_bootstraps": 0,
            "crossing_bootstraps": 0,
            "shap_patients": 30,
            "recalibration": ["logistic", "intercept"],
            "scores": ["score"],
            "sensitivity": {"restrictions": [{"name": "Men", "column": "female", "at_most": 0}]},
        },
    )
    externals = [plan.external.draw(random, "external")] if plan.external else []
    with redirect_stderr(io.StringIO()):
        development = develop(study, plan.design.draw(random), externals, "quick")
        evidence = gather_evidence(development, development.study.validation)
    _add_set(tally, INTERNAL, plan.design, development, evidence)
    if plan.external:
        _add_set(tally, "external", plan.external, development, evidence)


def _add_set(
    tally: Tally, name: str, design: Design, development: Development, evidence: Evidence
) -> None:
    rows, training = population(design).head(_POPULATION), development.training
    true, men = rows.true_risk.to_numpy(), (rows.female == 0).to_numpy()
    risk = development.model.risk(rows)
    truth = true_values(true, risk, THRESHOLD)
    by_sex = [true_values(true[sex], risk[sex], THRESHOLD) for sex in (men, ~men)]
    if name == INTERNAL:
        add(tally, "", evidence.internal, truth)
        subgroups = evidence.internal_subgroups
        for period in evidence.by_period.periods if evidence.by_period else ():
            add(tally, "period: ", period, truth)
        if evidence.by_period:
            dataset = development.dataset
            early = dataset.take(dataset.frame.year.isin(evidence.by_period.earlier).to_numpy())
            then = true_values(true, refit(development.recipe, early).risk(rows))
            add(tally, "latest period: ", evidence.by_period.latest, then)
        if evidence.held_out_sites:
            add(tally, "sites left out: ", evidence.held_out_sites.across.overall, truth)
    else:
        external = evidence.external[name]
        add(tally, "external: ", external.as_is, truth)
        subgroups = external.subgroups
        for each in external.recalibrations.values():
            after = true_values(true, each.map(risk), THRESHOLD)
            add(tally, "recalibrated: ", each.performance, after)
        line = {"intercept": truth["calibration_intercept"], "slope": truth["calibration_slope"]}
        add(tally, "recalibration's ", external.recalibrations["logistic"].map, line)
    for level, own in zip(subgroups[0].levels, by_sex, strict=True):
        add(tally, "subgroup: ", level, own)
        add(tally, "subgroup: ", level.performance, own)

    plain = replace(development.recipe, predictors=("score",), algorithm=PLAIN_LOGISTIC)
    rival = true_values(true, refit(replace(plain, parameters={}), training).risk(rows), THRESHOLD)
    for each in (each for each in evidence.comparisons if each.set == name):
        add(tally, "comparator: ", each.performance, rival)
        add(
            tally,
            "comparator: auc ",
            each.auc_difference,
            {"difference": truth["auc"] - rival["auc"]},
        )
        gain = next(gain for gain in each.net_benefit if gain.threshold == THRESHOLD)
        gap = truth["net_benefit"] - rival["net_benefit"]
        add(tally, "comparator: net_benefit ", gain, {"difference": gap})

    of_men = refit(development.recipe, training.take((training.frame.female == 0).to_numpy()))
    variant = true_values(true[men], of_men.risk(rows[men]))
    for each in (each for found in evidence.variants for each in found.results if each.set == name):
        add(tally, "sensitivity: ", each.performance, variant)
        gap = variant["auc"] - by_sex[0]["auc"]
        add(tally, "sensitivity: auc ", each.auc_difference, {"difference": gap})


if __name__ == "__main__":
    repeats = int(sys.argv[1]) if sys.argv[1:] else 300
    print(table({k: simulate(partial(one_study, each), repeats) for k, each in PLANS.items()}))
