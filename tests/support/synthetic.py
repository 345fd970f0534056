"""One small generated folder for the whole test run. Read it; never change it."""

from functools import partial

import numpy as np
import polars as pl

import cohortwise
from support.once import made_once

PATIENTS = 600


def synthetic_folder(tmp_path_factory):
    """Holds `mimic-iv/`, `eicu/` and `tables/`. Each cohort has about 200 stays at risk."""
    return made_once(tmp_path_factory, "synthetic", partial(cohortwise.synth, patients=PATIENTS))


def read_truth(database_folder):
    return pl.read_csv(database_folder / "truth.csv", infer_schema_length=None)


def planted_terms(table, model):
    """The design matrix and coefficients of a model as a truth file publishes it."""
    columns = []
    for name, term in model["drivers"].items():
        value = table[name].cast(pl.Float64).to_numpy()
        distance = np.log(value / term["centre"]) if term["log"] else value - term["centre"]
        columns.append(np.nan_to_num(distance / term["scale"]))
    coefficients = [term["coefficient"] for term in model["drivers"].values()]
    return np.column_stack(columns), np.array(coefficients)
