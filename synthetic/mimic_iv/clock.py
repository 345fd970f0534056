"""From a stay's minutes to MIMIC-IV's identifiers and timestamps."""

import polars as pl
from polars import col

from cohortwise.synthetic.frames import attach

_MOST_PER_STAY = 256


def linked(records: pl.DataFrame, stays: pl.DataFrame, *more: str) -> pl.DataFrame:
    known = stays.select("stay", "subject_id", "hadm_id", "stay_id", "intime", *more)
    return attach(records, known, "stay")


def at(minute: str | pl.Expr) -> pl.Expr:
    return col("intime") + pl.duration(minutes=minute)


def serial() -> pl.Expr:
    """An identifier for each row that no other stay's rows have."""
    return col("stay") * _MOST_PER_STAY + pl.int_range(1, pl.len() + 1).over("stay")
