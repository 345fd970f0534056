"""One small generated folder for the whole test run. Read it; never change it."""

from functools import cache

import polars as pl

import cohortwise

PATIENTS = 600


@cache
def synthetic_folder(tmp_path_factory):
    """Holds `mimic-iv/`, `eicu/` and `tables/`. Each cohort has about 200 stays at risk."""
    return cohortwise.synth(tmp_path_factory.mktemp("synthetic"), patients=PATIENTS).folder


def read_truth(database_folder):
    return pl.read_csv(database_folder / "truth.csv", infer_schema_length=None)
