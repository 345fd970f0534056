"""Simulated stays in MIMIC-III's tables: MIMIC-IV's in their older form, and CareVue's."""

from dataclasses import replace

import polars as pl
from polars import col

from cohortwise.synthetic import mimic_iv
from cohortwise.synthetic.draws import Rng
from cohortwise.synthetic.frames import DAY, either, scrambled, stack
from cohortwise.synthetic.mimic_iii import carevue, hospital, metavision
from cohortwise.synthetic.simulation.patients import twist
from cohortwise.synthetic.simulation.records import Records
from cohortwise.synthetic.simulation.risk import DRIVERS

_FOLLOWED_DAYS = either(col("in_carevue"), 1461, 90)
_DISCHARGE = col("hospital_minutes") - col("pre_icu")


def identified(stays: pl.DataFrame) -> pl.DataFrame:
    """Three patients in five are CareVue's. A few who are in no cohort are made newborns."""
    in_carevue = col("patient") % 5 < 3
    ordinary = twist("none") & (col("patient") % 2 == 0)
    newborn = ordinary & in_carevue & (col("group") == "neither")
    planted = [n for n in stays.columns if n in DRIVERS or n.startswith(("risk_", "logit_"))]
    stays = mimic_iv.identified(stays).with_columns(
        *(either(~newborn, col(name)).alias(name) for name in planted if name != "age"),
        col("died", "died_in_icu") & ~newborn,
        days_to_death_at_home=either(~newborn, col("days_to_death_at_home")),
        age=either(newborn, 0, col("age")),
        reason=either(newborn, "birth", col("reason")),
        newborn=newborn,
        in_carevue=in_carevue,
        no_end=ordinary & (col("group") == "cad") & (col("patient") % 4 == 0) & ~col("died"),
        icd_version=9,
        patient_id=scrambled(col("patient"), 40_000_000),
        admission_id=scrambled(col("admission"), 50_000_000),
        stay_id=scrambled(col("stay"), 60_000_000),
    )
    later = pl.duration(days=either(col("died"), 0, col("days_to_death_at_home")))
    death = (col("intime") + pl.duration(minutes=_DISCHARGE) + later).max().over("patient")
    death_minute = (death.dt.date() - col("intime").dt.date()).dt.total_minutes()
    return stays.with_columns(
        subject_id="patient_id",
        hadm_id="admission_id",
        censored=(death_minute > _DISCHARGE + _FOLLOWED_DAYS * DAY).fill_null(False),
    )


def tables(stays: pl.DataFrame, records: Records, rng: Rng) -> dict[str, pl.DataFrame]:
    adults = col("stay").is_in(stays.filter(~col("newborn"))["stay"].implode())
    records = replace(records, **{name: f.filter(adults) for name, f in records.frames().items()})
    newer = mimic_iv.tables(stays, records, rng)
    parts = (
        hospital.tables(stays, newer),
        metavision.tables(stays.filter(~col("in_carevue")), newer, rng),
        carevue.tables(stays.filter("in_carevue"), records, newer),
    )
    return {
        name: stack(*(part[name] for part in parts if name in part)).rename(
            {"stay_id": "icustay_id"}, strict=False
        )
        for name in dict.fromkeys(name for part in parts for name in part)
    }


def dictionaries() -> dict[str, pl.DataFrame]:
    newer = mimic_iv.dictionaries()
    items = stack(carevue.items(), metavision.items(newer["d_items"]))
    return hospital.dictionaries(newer) | {"d_items": items}
