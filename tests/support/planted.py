"""A small cohort with a known model, and studies developed on it."""

import numpy as np
import pandas as pd
from scipy.special import expit

from cohortwise.modeling.data.dataset import Column, Dataset, Provenance
from cohortwise.modeling.execution.stages import RunRecord
from cohortwise.modeling.prediction.evidence.gathering import gather_evidence
from cohortwise.modeling.prediction.pipeline import develop
from cohortwise.modeling.prediction.results import StudyResults
from cohortwise.modeling.settings.study import Study

PREDICTORS = ["age", "creatinine", "female", "unit", "noise"]
NO_REFITS = {"optimism_bootstraps": 0, "held_out_sites": 0, "by_period": False}


def patients(n, seed, intercept=0.0, slope=1.0):
    """`true_risk` is the development site's. Outcomes follow it after `intercept` and `slope`."""
    random = np.random.default_rng(seed)
    age, creatinine = random.normal(65, 12, n).round(), random.lognormal(0, 0.4, n).round(2)
    unit = random.choice(["medical", "surgical", "cardiac"], n)
    log_odds = -1 + 0.09 * (age - 65) + 1.2 * (creatinine - 1.1) + 0.5 * (unit == "cardiac")
    return pd.DataFrame(
        {
            "patient_id": [f"{seed}-{number:05}" for number in range(n)],
            "site": random.choice(list("ABC"), n),
            "period": random.choice(["2016", "2017", "2018", "2019"], n),
            "age": age,
            "creatinine": np.where(random.random(n) < 0.1, np.nan, creatinine),
            "female": random.integers(2, size=n).astype(float),
            "unit": unit,
            "noise": random.normal(size=n).round(3),
            "days": np.exp(log_odds + random.normal(1.5, 1, n)),
            "true_risk": expit(log_odds),
            "died": (random.random(n) < expit(intercept + slope * log_odds)).astype(int),
        }
    )


def dataset(name, frame, **provenance):
    columns = {"days": Column("Days", role="outcome"), "age": Column("Age", "years")}
    roles = ("died", "patient_id", "site", "period")
    return Dataset(name, frame, *roles, columns=columns, provenance=Provenance(**provenance))


def study(algorithm="logistic", **sections):
    comparison = {"algorithms": [algorithm], "folds": 2, "inner_folds": 2}
    settings = {"data": {"predictors": PREDICTORS}, "comparison": comparison}
    return Study(**settings | {"validation": NO_REFITS} | sections)


def results_of(settings, development, externals=(), others=None, **options):
    developed = develop(settings, development, externals, "quick", **options)
    evidence = gather_evidence(developed, developed.study.validation, others)
    record = RunRecord("quick", "2026-01-01T00:00:00Z", {"cohortwise": "0.1.0"})
    return StudyResults(developed.study, developed, evidence, record)
