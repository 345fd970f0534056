"""Simulated stays in eICU's tables."""

import polars as pl
from polars import col

from cohortwise.synthetic.draws import Rng
from cohortwise.synthetic.eicu import admission, charting, treatments
from cohortwise.synthetic.frames import attach, either, scrambled
from cohortwise.synthetic.simulation.records import Records


def identified(stays: pl.DataFrame) -> pl.DataFrame:
    return stays.with_columns(
        patient_id=pl.format("{}-{}", col("hospital").cast(pl.String).str.zfill(3), "patient"),
        admission_id=scrambled(col("admission"), 120_000),
        stay_id=scrambled(col("stay"), 140_000),
        site="hospital",
    )


def tables(stays: pl.DataFrame, records: Records, rng: Rng) -> dict[str, pl.DataFrame]:
    """Each part names its stay by `stay`. A hospital that lacks a table loses its rows here."""
    parts = (
        admission.tables(stays, records, rng)
        | charting.tables(stays, records, rng)
        | treatments.tables(stays, records, rng)
    )
    linked = {}
    for name, part in parts.items():
        lacks = f"lacks_{name}"
        supplied = stays.filter(~col(lacks)) if lacks in stays.columns else stays
        linked[name] = attach(part, supplied.select("stay", patientunitstayid="stay_id"), "stay")
    return linked


def hospital_table(sites: pl.DataFrame) -> dict[str, pl.DataFrame]:
    large = col("share") > 0.06
    regions = dict(enumerate(("Midwest", "South", "West", "Northeast")))
    hospital = sites.select(
        hospitalid="hospital",
        numbedscategory=either(large, ">= 500", either(col("share") > 0.02, "250 - 499", "<100")),
        teachingstatus=either(large, "t", "f"),
        region=(col("hospital") % len(regions)).replace_strict(regions),
    )
    return {"hospital": hospital}
