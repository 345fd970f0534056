"""What was planted: who belongs to each cohort, who is at risk at 24 h, and each true risk.

All of it is worked out from the simulation, never from the tables, so it can judge the SQL.
"""

from typing import Any

import polars as pl
from polars import col

from cohortwise.synthetic.frames import DAY, HOUR, either
from cohortwise.synthetic.simulation.care import INFECTIONS
from cohortwise.synthetic.simulation.patients import twist
from cohortwise.synthetic.simulation.profiles import Profile
from cohortwise.synthetic.simulation.risk import DRIVERS, MODELS

_ADULT = col("age") >= 18
_ICU_MINUTES = either(col("role") == "step_down", 0, either(~col("no_end"), col("los")))


def truth(profile: Profile, stays: pl.DataFrame) -> pl.DataFrame:
    """`stays` are in order of time within each patient, and have the database's identifiers."""
    main = col("role") == "main"
    present = (_ICU_MINUTES > DAY).fill_null(False)
    prolonged = _ICU_MINUTES > 3 * DAY
    columns: dict[str, pl.Expr] = {
        "role": col("role"),
        "at_risk": present & (col("role") != "transfer"),
    }
    for cohort, criteria in (("cabg", _cabg), ("ckd_cad", _ckd_cad)):
        for name, as_published in ((cohort, False), (f"{cohort}_as_published", True)):
            met = criteria(profile, as_published)
            fails = pl.coalesce(either(~passes, criterion) for criterion, passes in met.items())
            columns |= {f"in_{name}": fails.is_null(), f"{name}_fails": fails}
    dies = col("died") | col("days_to_death_at_home").is_not_null()
    dies = dies.any().over("patient") & ~col("censored")
    late_diagnosis = (col("noted_at") > DAY) | twist("late_infarction", "late_creatinine")
    columns |= {
        "cabg_at_risk": columns["in_cabg"] & present & col("bypass_at").eq_missing(0),
        "ckd_cad_at_risk": columns["in_ckd_cad"] & present & ~late_diagnosis,
        "cabg_index_minute": either(columns["in_cabg"], col("bypass_at")),
        "icu_los_days": _ICU_MINUTES / DAY,
        "prolonged_stay": prolonged.cast(pl.Int8),
        "prolonged_stay_or_death": (prolonged | col("died_in_icu")).cast(pl.Int8),
        "hospital_death": either(~col("outcome_unknown"), col("died").cast(pl.Int8)),
        "died": either(pl.lit(not profile.is_eicu), dies.cast(pl.Int8)),
        "infected_on_arrival": col("reason").is_in(INFECTIONS) & (col("role") != "step_down"),
    }
    modelled = [f"{kind}_{model.outcome}" for model in MODELS for kind in ("risk", "logit")]
    for name in (*modelled, *DRIVERS):
        columns[name] = either(main & present, col(name).cast(pl.Float64).round(6))
    return stays.select("stay_id", "admission_id", "patient_id", "site", **columns)


def _first(candidate: pl.Expr) -> pl.Expr:
    return candidate.cum_sum().over("patient") == 1


def _cabg(profile: Profile, as_published: bool) -> dict[str, pl.Expr]:
    bypassed = col("bypass_at").is_not_null()
    if profile.is_eicu:
        mentioned = col("bypass_listed") | col("earlier_bypass") | col("bypass_denied")
        found = mentioned if as_published else col("bypass_at").eq_missing(0)
    elif as_published:  # 021 takes in grafts of the aorta, which ICD-9 codes elsewhere
        coded = bypassed | ((col("reason") == "other_bypass") & (col("icd_version") == 10))
        found = coded.any().over("admission")
    else:
        found = bypassed
    return {
        "bypass": found,
        "icu_time": _ICU_MINUTES > 0,
        "first_stay": _first(found & (_ICU_MINUTES > 0)),
        "age": _ADULT,
        "hospital_stay": col("hospital_minutes") >= DAY,
    }


def _ckd_cad(profile: Profile, as_published: bool) -> dict[str, pl.Expr]:
    suffix = "_listed" if profile.is_eicu and as_published else ""
    ckd, cad = col(f"ckd{suffix}"), col(f"cad{suffix}") | twist("late_infarction")
    return {
        "ckd": ckd,
        "cad": cad,
        "icu_time": _ICU_MINUTES > 0,
        "first_stay": _first(ckd & cad & (_ICU_MINUTES > 0)),
        "age": _ADULT,
        "icu_stay": _ICU_MINUTES >= 6 * HOUR,
        "creatinine": ~twist("no_creatinine"),
    }


def planted_models(profile: Profile, sites: pl.DataFrame) -> dict[str, Any]:
    lacks = [name for name in sites.columns if name.startswith("lacks_")]
    described = {
        str(site["hospital"]): {
            "effect": site["site_effect"],
            "lacks": [name.removeprefix("lacks_") for name in lacks if site[name]],
        }
        for site in sites.iter_rows(named=True)
    }
    return {
        "outcomes": {model.outcome: model.describe(profile) for model in MODELS},
        "sites": described if profile.is_eicu else {},
    }
