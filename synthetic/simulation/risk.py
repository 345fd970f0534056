"""The planted models: what drives each outcome, and how eICU departs from them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from polars import col

from cohortwise.synthetic.draws import YES_NO, Spread, logistic, normal, skewed
from cohortwise.synthetic.frames import DAY, attach
from cohortwise.synthetic.simulation.profiles import Profile
from cohortwise.synthetic.simulation.records import Records, share_by
from cohortwise.synthetic.vocabulary import vocabulary

# Named as the features that `extract` writes. A coefficient is for one unit of this scale.
DRIVERS: dict[str, Spread] = {
    "age": normal(70, 10),
    "cabg": YES_NO,
    "heart_failure": YES_NO,
    "atrial_fibrillation": YES_NO,
    "cardiac_arrest": YES_NO,
    "vasopressor": YES_NO,
    "ventilated": YES_NO,
    "fluid_intake": skewed(3000, 0.45),
    "urine_output": skewed(1600, 0.6),
    "gcs_min": normal(15, 2),
    "sbp_min": normal(100, 15),
    "resp_rate_mean": normal(19, 3),
    "lactate_max": skewed(1.9, 0.5, 1),
    "creatinine_max": skewed(1.3, 0.6, 1),
    "bun_max": skewed(26, 0.6),
    "wbc_max": skewed(12, 0.4, 1),
    "hemoglobin_min": normal(10, 1.8, 1),
}


@dataclass(frozen=True)
class Model:
    outcome: str
    intercept: float
    coefficients: dict[str, float]
    eicu_intercept: float
    eicu_slope: float

    def logit(self, drivers: pl.DataFrame) -> pl.Series:
        """A driver that was never measured adds nothing."""
        terms = [
            coefficient * np.nan_to_num(DRIVERS[name].z(drivers[name].to_numpy()))
            for name, coefficient in self.coefficients.items()
        ]
        return pl.Series(self.intercept + np.sum(terms, axis=0))

    def calibration(self, profile: Profile) -> tuple[float, float]:
        return (self.eicu_intercept, self.eicu_slope) if profile.is_eicu else (0, 1)

    def describe(self, profile: Profile) -> dict[str, Any]:
        intercept, slope = self.calibration(profile)
        return {
            "intercept": self.intercept,
            "drivers": {name: DRIVERS[name].term(c) for name, c in self.coefficients.items()},
            "calibration": {"intercept": intercept, "slope": slope},
        }


MODELS = (
    Model(
        "prolonged_stay_or_death",
        intercept=-1.0,
        coefficients={
            "fluid_intake": 0.7,
            "heart_failure": 0.9,
            "vasopressor": 0.5,
            "atrial_fibrillation": 0.7,
            "gcs_min": -0.3,
            "age": 0.3,
            "creatinine_max": 0.25,
            "lactate_max": 0.2,
            "hemoglobin_min": -0.2,
            "cabg": -1.05,
        },
        eicu_intercept=0.1,
        eicu_slope=0.7,
    ),
    Model(
        "hospital_death",
        intercept=-3.05,
        coefficients={
            "age": 0.6,
            "lactate_max": 0.45,
            "bun_max": 0.45,
            "cardiac_arrest": 0.9,
            "sbp_min": -0.25,
            "resp_rate_mean": 0.3,
            "wbc_max": 0.25,
            "gcs_min": -0.2,
            "urine_output": -0.15,
            "ventilated": 0.35,
            "cabg": -1.2,
        },
        eicu_intercept=-0.6,
        eicu_slope=0.8,
    ),
)


def with_risks(profile: Profile, stays: pl.DataFrame, first_day: Records) -> pl.DataFrame:
    """Add the drivers as known at 24 h, and each outcome's true risk for those still in the ICU."""
    stays = _with_drivers(stays, first_day)
    for model in MODELS:
        intercept, slope = model.calibration(profile)
        logit = model.logit(stays)
        risk = pl.Series(logistic((intercept + slope * logit + stays["site_effect"]).to_numpy()))
        present = pl.when(col("early_exit").is_null())
        stays = stays.with_columns(
            present.then(logit).alias(f"logit_{model.outcome}"),
            present.then(risk).alias(f"risk_{model.outcome}"),
        )
    return stays


def _with_drivers(stays: pl.DataFrame, records: Records) -> pl.DataFrame:
    def result(measure: str) -> pl.Expr:
        return col("value").filter(col("measure") == measure, col("reported") <= DAY)

    def volume(*kinds: str) -> pl.Expr:
        return (col("ml") * share_by(DAY)).filter(col("kind").is_in(kinds)).sum().round(4)

    def among(frame: pl.DataFrame) -> pl.Expr:
        return col("stay").is_in(frame["stay"].implode())

    def had(illness: str) -> pl.Expr:
        return among(records.complications.filter(illness=illness)) | (col("reason") == illness)

    total = col("eyes") + col("verbal") + col("motor")
    for summary in (
        records.labs.group_by("stay").agg(
            *(result(m).max().alias(f"{m}_max") for m in ("lactate", "creatinine", "bun", "wbc")),
            hemoglobin_min=result("hemoglobin").min(),
        ),
        records.vitals.group_by("stay").agg(
            sbp_min=col("sbp").min(), resp_rate_mean=col("resp_rate").mean().round(6)
        ),
        records.fluids.group_by("stay").agg(
            fluid_intake=volume("crystalloid", "oral"), urine_output=volume("urine")
        ),
        records.coma_scores.group_by("stay").agg(
            gcs_min=pl.when("intubated").then(15).otherwise(total).min()
        ),
    ):
        stays = stays.join(summary, on="stay", how="left", maintain_order="left")
    pressors = attach(records.infusions, vocabulary("infusions").filter("vasopressor"), "drug")
    return stays.with_columns(
        cabg=col("bypass_at").is_not_null(),
        heart_failure="chronic_heart_failure",
        atrial_fibrillation=col("permanent_af") | had("atrial_fibrillation"),
        cardiac_arrest=had("cardiac_arrest"),
        vasopressor=among(pressors),
        ventilated=among(records.ventilation.filter("invasive")),
    )
