"""Tables whose patients carry marks that would be found again in anything that leaked them."""

import numpy as np
import pandas as pd
from scipy.special import expit

from cohortwise.modeling.settings.study import Study

SCRIPT = "<img src=x onerror=alert(1)></script>$x^$"
FORMULA = "=1+cmd|' /C calc'!A0"
RARE_WARD, TINY_SITE = "Leprosy annex", "Remote island clinic"
OLDEST = 107

STUDY = Study(
    title=f"Marked {SCRIPT}",
    data={
        "outcome": "died",
        "patient": "patient_id",
        "site": "site",
        "units": {"lactate": "mmol/L"},
    },
    cleaning={"scaling": "min_max"},
    imputation={"method": "pmm"},
    selection={
        "methods": ["lasso", "boruta"],
        "forced": [SCRIPT, FORMULA, "ward", "marker", "age"],
    },
    comparison={"algorithms": ["logistic", "xgboost"], "final": "xgboost"},
    validation={
        "subgroups": [{"column": "ward"}, {"column": FORMULA}],
        "scores": ["age"],
        "sensitivity": {"imputations": ["median"]},
    },
)


def patients(n, seed):
    """`marker` has nine digits, so that each of its values is one patient's mark."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "patient_id": [f"MRN{seed}{number:05d}" for number in range(n)],
            "site": random.choice(["North", "South", "East"], n),
            "age": random.integers(20, 90, n),
            "lactate": random.gamma(3, 0.7, n).round(1),
            "marker": random.uniform(1, 9, n).round(8),
            SCRIPT: random.normal(0, 3, n).round(2),
            FORMULA: random.integers(0, 2, n),
            "ward": random.choice(["Medical", "Surgical", "Cardiac"], n),
        }
    )
    score = frame["age"] / 25 + frame["lactate"] / 2 + frame["marker"] / 4 + frame[SCRIPT] / 4
    score += frame[FORMULA] + (frame["ward"] == "Cardiac") - 6
    return frame.assign(died=(random.random(n) < expit(score)).astype(int))


def marked_patients(n, seed):
    frame = patients(n, seed).astype({"died": float})
    frame.loc[:1, "ward"] = RARE_WARD
    frame.loc[2:4, "site"] = TINY_SITE
    frame.loc[5, "age"] = OLDEST
    frame.loc[6:8, "died"] = np.nan
    frame.loc[20:60, ["lactate", "marker"]] = np.nan
    return frame
