"""Simulated stays in MIMIC-IV's tables."""

import polars as pl
from polars import col

from cohortwise.synthetic.draws import Rng
from cohortwise.synthetic.frames import either, scrambled
from cohortwise.synthetic.mimic_iv import hosp, icu
from cohortwise.synthetic.simulation.records import Records


def identified(stays: pl.DataFrame) -> pl.DataFrame:
    return stays.with_columns(
        patient_id=scrambled(col("patient"), 10_000_000),
        admission_id=scrambled(col("admission"), 20_000_000),
        stay_id=scrambled(col("stay"), 30_000_000),
        site=pl.lit(None, pl.Int64),
        icd_version=either(col("era") < 2, 9, 10),
    ).with_columns(
        subject_id="patient_id",
        hadm_id="admission_id",
        intime=col("admitted") + pl.duration(minutes="pre_icu"),
    )


def tables(stays: pl.DataFrame, records: Records, rng: Rng) -> dict[str, pl.DataFrame]:
    return hosp.tables(stays, records, rng) | icu.tables(stays, records, rng)


def dictionaries() -> dict[str, pl.DataFrame]:
    """Only the items and codes that the generator uses, under its own names for them."""
    return hosp.dictionaries() | {"d_items": icu.items()}
