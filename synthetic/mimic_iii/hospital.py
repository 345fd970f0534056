"""The tables that MIMIC-III's two systems share, from MIMIC-IV's, less the times that it lacks."""

from collections.abc import Mapping

import polars as pl
from polars import col

from cohortwise.synthetic.frames import as_text, either, stack

Tables = Mapping[str, pl.DataFrame]

_SPECIMEN_TYPE = col("itemid").replace({52033: 50800})
_PLANNED = ("ELECTIVE", "SURGICAL SAME DAY ADMISSION")
_LIVE_BIRTH = "V3000"


def tables(stays: pl.DataFrame, newer: Tables) -> dict[str, pl.DataFrame]:
    births = stays.filter("newborn")
    diagnoses = newer["diagnoses_icd"].join(births, on="hadm_id", how="anti", maintain_order="left")
    born = births.select("subject_id", "hadm_id", seq_num=1, icd_code=pl.lit(_LIVE_BIRTH))
    has_end = ~col("no_end")
    return {
        "patients": _patients(newer["patients"]),
        "admissions": newer["admissions"].with_columns(
            ethnicity="race",
            admission_type=pl.when("newborn")
            .then(pl.lit("NEWBORN"))
            .when(col("admission_type").is_in(_PLANNED))
            .then(pl.lit("ELECTIVE"))
            .otherwise(either(col("admission_type") == "URGENT", "URGENT", "EMERGENCY")),
            has_chartevents_data=1,
        ),
        "icustays": newer["icustays"].with_columns(
            dbsource=either(col("in_carevue"), "carevue", "metavision"),
            first_careunit=_unit("first_careunit"),
            last_careunit=_unit("last_careunit"),
            outtime=either(has_end, col("outtime")),
            los=either(has_end, col("los")),
        ),
        "transfers": newer["transfers"].with_columns(curr_careunit=_unit("careunit")),
        "services": newer["services"].with_columns(
            curr_service=either(col("newborn"), "NB", col("curr_service"))
        ),
        "diagnoses_icd": stack(diagnoses, born).with_columns(icd9_code="icd_code"),
        "procedures_icd": newer["procedures_icd"].with_columns(icd9_code="icd_code"),
        "labevents": newer["labevents"].with_columns(
            _SPECIMEN_TYPE,
            value=pl.coalesce(
                as_text(col("valuenum")), either(col("value") == "ART.", "ART", "<0.01")
            ),
        ),
        "prescriptions": newer["prescriptions"].with_columns(
            startdate=col("starttime").dt.date(), enddate=col("stoptime").dt.date()
        ),
        "microbiologyevents": newer["microbiologyevents"],
    }


def dictionaries(newer: Tables) -> dict[str, pl.DataFrame]:
    codes = {
        name: newer[name].filter(icd_version="9").with_columns(icd9_code="icd_code")
        for name in ("d_icd_diagnoses", "d_icd_procedures")
    }
    return codes | {"d_labitems": newer["d_labitems"].with_columns(_SPECIMEN_TYPE)}


def _unit(column: str) -> pl.Expr:
    letters = col(column).str.extract(r"\((\w+)").replace({"CVICU": "CSRU"})
    return either(col("newborn"), "NICU", letters)


def _patients(patients: pl.DataFrame) -> pl.DataFrame:
    """The birth of anyone over 89 is moved to 300 years before the admission."""
    year = col("year") - either(col("age") > 89, 300, col("age"))
    return patients.with_columns(
        dob=either(col("newborn"), col("admitted").dt.date(), pl.date(year, 1, 1)),
        expire_flag=col("dod").is_not_null(),
    )
