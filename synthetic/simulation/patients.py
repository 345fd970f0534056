"""Who comes to the ICU and in what state: one row for each admission's main stay."""

import numpy as np
import polars as pl
from polars import col

from cohortwise.synthetic.draws import Rng
from cohortwise.synthetic.frames import DAY, HOUR, Dice, attach, either, stack
from cohortwise.synthetic.simulation.profiles import Profile
from cohortwise.synthetic.vocabulary import vocabulary

# Patients per thousand, by group and by the twist that makes a cohort's definition matter.
_SCENARIOS = {
    "bypass": {
        "none": 335,
        "preoperative_stay": 12,
        "readmission": 14,
        "transfer": 8,
        "step_down": 14,
        "second_admission": 6,
        "minor": 3,
        "brief": 5,
        "no_stay": 3,
    },
    "ckd_and_cad": {
        "none": 347,
        "readmission": 16,
        "transfer": 8,
        "step_down": 14,
        "second_admission": 14,
        "minor": 3,
        "brief": 7,
        "no_stay": 3,
        "no_creatinine": 5,
        "late_creatinine": 4,
        "late_notes": 5,
        "late_bypass": 14,
    },
    "ckd": {"none": 37, "late_infarction": 8},
    "cad": {"none": 45},
    "neither": {"none": 62, "other_bypass": 8},
}
_CKD_STAGES = {"2": 6, "3": 30, "4": 12, "5": 3, "unstaged": 33, "end_stage": 16}
_KIDNEY_DAMAGE = {"2": 0.6, "3": 1.8, "4": 3.4, "5": 5, "unstaged": 1.9, "end_stage": 6}
_MEDICAL_REASONS = {
    "sepsis": 34,
    "pneumonia": 22,
    "bleeding": 14,
    "pancreatitis": 14,
    "stroke": 8,
    "cardiac_arrest": 8,
}

# Measures move with one of these, and each of these with the severity of illness.
SYSTEMS = {
    "circulation": 0.65,
    "lungs": 0.55,
    "kidneys": 0.4,
    "brain": 0.55,
    "inflammation": 0.5,
    "liver": 0.5,
    "clotting": 0.45,
    "anemia": 0.3,
    "myocardium": 0.35,
    "lipids": 0,
}
KEYS_PER_PATIENT = 4  # admissions and stays are numbered from this multiple of the patient's number


def twist(*names: str) -> pl.Expr:
    return col("twist").is_in(names)


def draw_stays(profile: Profile, sites: pl.DataFrame, numbers: range, rng: Rng) -> pl.DataFrame:
    people = _with_histories(_people(profile, sites, numbers, rng), rng)
    again = people.filter(twist("second_admission")).with_columns(
        col("age") + 1, col("year") + 1, second_admission=True
    )
    admissions = stack(people.with_columns(second_admission=False), again)
    key = col("patient") * KEYS_PER_PATIENT + 2 * col("second_admission")
    stays = admissions.with_columns(admission=key, stay=key, role=pl.lit("main"))
    stays = _with_timing(profile, _with_reasons(stays, rng), rng)
    return _with_physiology(profile, stays, rng)


def _deal_scenarios(size: int, rng: Rng) -> pl.DataFrame:
    """By quota and not by chance, so that even a small database has every scenario."""
    table = pl.DataFrame(
        [(group, *entry) for group, twists in _SCENARIOS.items() for entry in twists.items()],
        schema=["group", "twist", "weight"],
        orient="row",
    )
    edges = np.cumsum(table["weight"].to_numpy())
    places = (rng.permutation(size) + rng.random()) / size * edges[-1]
    return table.select(pl.exclude("weight").gather(np.searchsorted(edges, places)))


def _people(profile: Profile, sites: pl.DataFrame, numbers: range, rng: Rng) -> pl.DataFrame:
    people = _deal_scenarios(len(numbers), rng).with_columns(patient=np.array(numbers))
    dice = Dice(rng, people)
    bypass = col("group") == "bypass"
    usual_age = either(bypass, 67, either(col("group") == "neither", 60, 74)) + profile.age_shift
    age = (usual_age + 10.5 * dice.normal()).round().clip(22, 91).cast(pl.Int64)
    age = either(twist("second_admission"), age.clip(upper_bound=88), age)
    people = people.with_columns(
        age=either(twist("minor"), dice.between(15, 17), either(age > 89, 91, age)),
        female=dice.chance(either(bypass, 0.23, 0.38)),
        race=dice.pick(profile.races),
        hospital=dice.pick(dict(sites.select("hospital", "share").iter_rows())),
        era=dice.between(0, 3),
        year=dice.between(2110, 2200),
    ).with_columns(height=(176 - 14 * col("female") + 7 * dice.normal()).round())
    weight = (dice.around(28.5, 0.19) * (col("height") / 100) ** 2).round(1)
    return attach(people.with_columns(weight=weight), sites.drop("share"), "hospital")


def _with_histories(people: pl.DataFrame, rng: Rng) -> pl.DataFrame:
    dice = Dice(rng, people)
    bypass = col("group") == "bypass"
    # A stay before surgery would take the place of the main one in the CKD cohort.
    also_ckd = bypass & ~twist("preoperative_stay") & dice.chance(0.12)
    people = people.with_columns(
        cad=col("group").is_in(["bypass", "ckd_and_cad", "cad"]),
        ckd=col("group").is_in(["ckd_and_cad", "ckd"]) | also_ckd,
    ).with_columns(ckd_stage=either(col("ckd"), dice.pick(_CKD_STAGES)))
    burden = either(col("ckd"), 0.45, -0.25) + (col("age") - 70) / 40
    common = vocabulary("histories").select("condition", "prevalence").drop_nulls()
    return people.with_columns(
        **{name: dice.odds(np.log(p / (1 - p)) + burden) for name, p in common.iter_rows()},
        **{f"ckd_{stage}": col("ckd_stage").eq_missing(stage) for stage in _CKD_STAGES},
    ).with_columns(
        col("old_infarction") & col("cad"),
        col("earlier_bypass") & col("cad") & ~bypass,
        col("diabetes") & ~col("complicated_diabetes"),
        chronic_dialysis="ckd_end_stage",
    )


def _with_reasons(stays: pl.DataFrame, rng: Rng) -> pl.DataFrame:
    dice = Dice(rng, stays)
    bypass = col("group") == "bypass"
    reason = (
        pl.when(bypass)
        .then(either(dice.chance(0.18), "bypass_and_valve", "bypass"))
        .when(twist("other_bypass"))
        .then(pl.lit("other_bypass"))
        .when(col("cad") & dice.chance(0.27))
        .then(pl.lit("infarction"))
        .when(col("chronic_heart_failure") & dice.chance(0.4))
        .then(pl.lit("acute_heart_failure"))
        .otherwise(dice.pick(_MEDICAL_REASONS))
    )
    stays = stays.with_columns(reason=reason, surgical=bypass | twist("other_bypass"))
    infarction = col("reason") == "infarction"
    return stays.with_columns(
        bypass_at=either(bypass, 0),
        grafts=dice.pick({1: 8, 2: 22, 3: 42, 4: 23, 5: 5}),
        pci=infarction & dice.chance(0.45),
        elective=col("surgical") & ~twist("preoperative_stay") & dice.chance(0.5),
        cardiac_unit=col("surgical") | dice.chance(either(infarction, 0.8, 0.22)),
        # eICU's problem list holds only part of what is true, and some denials.
        ckd_listed=col("ckd") & dice.chance(0.8),
        cad_listed=col("cad") & (infarction | col("earlier_bypass") | dice.chance(0.75)),
        bypass_listed=bypass & dice.chance(0.88),
    ).with_columns(bypass_denied=col("cad_listed") & ~bypass & dice.chance(0.01))


def _with_timing(profile: Profile, stays: pl.DataFrame, rng: Rng) -> pl.DataFrame:
    dice = Dice(rng, stays)
    usual_wait = either(col("surgical"), either(col("elective"), 3 * HOUR, 2 * DAY), 3 * HOUR)
    pre_icu = (
        pl.when(twist("brief"))
        .then(dice.between(30, 2 * HOUR))
        .when(twist("preoperative_stay"))
        .then(dice.between(3 * DAY, 5 * DAY))
        .otherwise(10 + dice.minutes(usual_wait, 0.8))
    )
    # MIMIC-IV starts the clock while a surgical patient is still in theatre.
    in_theatre = col("surgical") & (not profile.is_eicu)
    notes = either(twist("late_notes"), DAY + dice.between(30, 100), dice.between(5, 3 * HOUR))
    may_leave = twist("none", "readmission", "step_down", "second_admission", "preoperative_stay")
    early_exit = (
        pl.when(twist("no_stay"))
        .then(0)
        .when(twist("brief"))
        .then(dice.between(HOUR, 6 * HOUR - 1))
        .when(may_leave & dice.chance(either(col("surgical"), 0.05, 0.09)))
        .then(dice.between(7 * HOUR, DAY - 1))
    )
    day = dice.between(20, 250) + 80 * col("second_admission")
    return stays.with_columns(
        admitted=pl.datetime(col("year"), 1, 1)
        + pl.duration(days=day, minutes=dice.between(0, DAY - 1)),
        pre_icu=pre_icu,
        arrival=either(in_theatre, dice.between(2 * HOUR, 5 * HOUR), dice.between(1, 20)),
        noted_at=notes if profile.is_eicu else 0,
        early_exit=early_exit,
    )


def _with_physiology(profile: Profile, stays: pl.DataFrame, rng: Rng) -> pl.DataFrame:
    dice = Dice(rng, stays)
    stays = stays.with_columns(
        severity=profile.severity
        + 0.95 * dice.normal()
        + 0.3 * (col("chronic_heart_failure") - 0.3)
        + 1.0 * (col("reason") == "cardiac_arrest")
    ).with_columns(
        **{
            system: share * col("severity") + np.sqrt(1 - share**2) * dice.normal()
            for system, share in SYSTEMS.items()
        },
        **{f"own_{measure}": dice.normal() for measure in vocabulary("measures")["measure"]},
    )
    return stays.with_columns(
        col("kidneys") + col("ckd_stage").replace_strict(_KIDNEY_DAMAGE, default=0.0),
        col("anemia") + 0.5 * col("ckd") + 1.0 * (col("reason") == "bleeding") - 0.3,
        col("liver") + 1.5 * (col("cirrhosis") | col("varices")),
        col("myocardium") + 1.6 * (col("reason") == "infarction"),
        col("inflammation") + 0.7 * (col("reason") == "sepsis"),
        col("lungs") + 0.6 * (col("reason") == "pneumonia"),
        col("brain") + 1.0 * col("reason").is_in(["stroke", "cardiac_arrest"]),
    )
