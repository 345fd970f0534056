"""How often the p-values that Table 1 prints keep a true hypothesis, on made-up patients.

python benchmarks/table_one.py [REPEATS]
"""

import math
import sys
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit
from simulation import Tally, simulate, table

from cohortwise.modeling.algorithms.catalog import PLAIN_LOGISTIC
from cohortwise.modeling.data.dataset import Dataset
from cohortwise.modeling.prediction.description import describe
from cohortwise.modeling.prediction.preparation import prepare
from cohortwise.modeling.prediction.specification import ModelSpec, refit
from cohortwise.modeling.settings.study import Study
from cohortwise.reporting.names import Names
from cohortwise.reporting.sections.table_one import by_database, by_outcome

STUDY = Study(description={"tests": "by_normality"})
COLUMNS = ["normal", "skewed", "yes or no", "category"]


@dataclass(frozen=True)
class Design:
    """`rows` is the mean for a patient. Sites differ in their event rates and in their values."""

    patients: int = 300
    rows: float = 1
    missing: float = 0
    sites: int = 1


DESIGNS = {
    "300 patients": Design(),
    "30% missing": Design(missing=0.3),
    "1.5 rows a patient": Design(rows=1.5),
    "4 rows a patient, 20% missing": Design(rows=4, missing=0.2),
    "20 sites of 15": Design(sites=20),
}


def draw(design: Design, name: str, shifts: np.ndarray, random: np.random.Generator) -> Dataset:
    """No column has to do with the outcome. A patient's rows are alike in both."""
    count = design.patients
    who = np.repeat(np.arange(count), 1 + random.poisson(design.rows - 1, count))
    site = random.integers(design.sites, size=count)[who]
    own = 0.9 * random.normal(size=(count, 5))[who] + 0.44 * random.normal(size=(len(who), 5))
    z = own + shifts[site]
    values = z[:, 0], np.exp(z[:, 1]), 1.0 * (z[:, 2] > 0.5), np.digitize(z[:, 3], [-0.5, 0.4])
    frame = pd.DataFrame(dict(zip(COLUMNS, values, strict=True)))
    frame["category"] = frame["category"].map(dict(enumerate("abc")))
    frame = frame.mask(random.random(frame.shape) < design.missing)
    frame["yes in 5%"] = (frame["normal"] > 1.645).astype(float).mask(frame["normal"].isna())
    died = random.random(len(who)) < expit(-1.8 + 2.5 * z[:, 4])
    frame = frame.assign(died=1 * died, who=who, site=site)
    return Dataset(name, frame, "died", "who", "site" if design.sites > 1 else None)


def one(design: Design, random: np.random.Generator, tally: Tally) -> None:
    shifts = random.normal(0, 0.25 * (design.sites > 1), (design.sites, 5))
    ours, theirs = (draw(design, name, shifts, random) for name in ("ours", "theirs"))
    prepared = replace(prepare(STUDY, ours), externals=(theirs,))
    model = refit(ModelSpec(("normal", "skewed"), PLAIN_LOGISTIC), prepared.training)
    found, names = describe(prepared, model), Names("Death", {}, {})
    assert found.by_database is not None
    tables = {
        "by outcome": (found.by_outcome["ours"], by_outcome, ("", names)),
        "by set": (found.by_database, by_database, (names,)),
    }
    for how, (results, lay_out, arguments) in tables.items():
        printed = {row[0]: row[-1] for row in lay_out("", results, *arguments).rows}
        for row in results.rows:
            is_printed = row.test and printed[row.column][-1].isdigit()
            tally.test(f"Table 1 p, {how}: {row.column}", row.test.p if is_printed else math.nan)


if __name__ == "__main__":
    repeats = int(sys.argv[1]) if sys.argv[1:] else 1000
    print(table({name: simulate(partial(one, each), repeats) for name, each in DESIGNS.items()}))
