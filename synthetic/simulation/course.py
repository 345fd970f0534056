"""How each admission goes after the first day: outcomes, lengths of stay and further stays."""

import polars as pl
from polars import col
from scipy.special import ndtr

from cohortwise.synthetic.draws import Rng
from cohortwise.synthetic.frames import DAY, HOUR, Dice, either, stack
from cohortwise.synthetic.simulation.patients import SYSTEMS, twist
from cohortwise.synthetic.simulation.profiles import Profile

_SHORTEST_AFTER_FIRST_DAY = DAY + 2 * HOUR
_SHARED_LUCK = 0.6  # correlation between the two outcomes, beyond what the drivers explain


def with_outcomes(profile: Profile, stays: pl.DataFrame, rng: Rng) -> pl.DataFrame:
    """Draw each outcome with exactly its true risk, and then a stay that fits both."""
    dice = Dice(rng, stays)
    one, other = rng.standard_normal((2, stays.height))
    other = _SHARED_LUCK * one + (1 - _SHARED_LUCK**2) ** 0.5 * other
    early = col("early_exit").is_not_null()
    early_death = ~twist("no_stay") & dice.odds(col("severity") - 2 - 1.5 * col("surgical"))
    stays = stays.with_columns(
        died=either(early, early_death, col("risk_hospital_death") > pl.Series(ndtr(one))),
        slow=col("risk_prolonged_stay_or_death") > pl.Series(ndtr(other)),
    ).with_columns(died_in_icu=col("died") & (early | (col("slow") & dice.chance(0.75))))
    los = (
        pl.when(early)
        .then("early_exit")
        .when(col("died_in_icu"))
        .then(_SHORTEST_AFTER_FIRST_DAY + dice.minutes(3 * DAY, 0.8))
        .when(col("slow"))
        .then(3 * DAY + dice.minutes(1.7 * DAY, 0.9))
        .otherwise(
            _SHORTEST_AFTER_FIRST_DAY
            + (dice.uniform() ** 1.7 * (3 * DAY - _SHORTEST_AFTER_FIRST_DAY)).cast(pl.Int64)
        )
    )
    ward = either(twist("brief"), dice.between(10, 2 * HOUR), dice.minutes(4 * DAY, 0.5))
    stays = stays.with_columns(los=los, ward=either(col("died_in_icu"), 0, ward))
    dies_at_home = dice.odds((col("age") - 70) / 15 + 0.6 * col("severity") - 1.5 - col("surgical"))
    moved = twist("transfer") & (col("los") > 2 * DAY) & profile.is_eicu
    late_bypass = twist("late_bypass") & (col("los") > 3 * DAY)
    stays = stays.with_columns(
        unit_los=either(moved, dice.between(DAY + 6 * HOUR, col("los") - 6 * HOUR), col("los")),
        bypass_at=either(
            late_bypass, col("los") - dice.between(2 * HOUR, DAY - HOUR), col("bypass_at")
        ),
        bypass_listed=col("bypass_listed") | late_bypass,
        infarction_at=either(twist("late_infarction"), DAY + dice.between(30, 100)),
        outcome_unknown=dice.chance(0.008) & ~col("died_in_icu") & profile.is_eicu,
        # A database's layout can lose the end of a stay, or stop following a patient.
        no_end=False,
        censored=False,
        days_to_death_at_home=either(
            ~col("died") & dies_at_home & (col("second_admission") | ~twist("second_admission")),
            (1 + 359 * dice.uniform() ** 2).cast(pl.Int64),
        ),
    )
    return stays.filter(~(col("second_admission") & col("died").first().over("patient")))


def with_other_stays(profile: Profile, stays: pl.DataFrame, rng: Rng) -> pl.DataFrame:
    """Add the stays before and after the main one, and settle when each admission ends."""
    dice = Dice(rng, stays)
    left_alive = ~col("died_in_icu")
    role = (
        pl.when(col("unit_los") < col("los"))
        .then(pl.lit("transfer"))
        .when(twist("preoperative_stay") | (twist("readmission") & left_alive))
        .then("twist")
        .when(twist("step_down") & left_alive & profile.is_eicu)
        .then("twist")
    )
    # Gaps are wide enough that no sample of one stay falls in the first day of another.
    starts = {
        "preoperative_stay": dice.between(10, 2 * HOUR),
        "readmission": col("pre_icu") + col("los") + dice.between(DAY, 3 * DAY),
        "transfer": col("pre_icu") + col("unit_los"),
        "step_down": col("pre_icu") + col("los"),
    }
    stays = stays.with_columns(other_role=role).with_columns(
        other_start=pl.coalesce(either(col("other_role") == r, at) for r, at in starts.items()),
        other_los=either(
            col("other_role") == "transfer",
            col("los") - col("unit_los"),
            dice.between(15 * HOUR, 2 * DAY),
        ),
    )
    last_exit = pl.max_horizontal(
        col("pre_icu") + col("los"), col("other_start") + col("other_los")
    )
    stays = stays.with_columns(hospital_minutes=last_exit + col("ward"))
    before = col("other_role") == "preoperative_stay"
    others = stays.drop_nulls("other_role").with_columns(
        col("stay") + 1,
        col("died_in_icu") & (col("other_role") == "transfer"),
        role="other_role",
        pre_icu="other_start",
        los="other_los",
        unit_los="other_los",
        reason=either(before, "infarction", "pneumonia"),
        surgical=False,
        pci=False,
        bypass_listed=False,
        bypass_at=None,
        cad_listed=col("cad_listed") | before,
        arrival=5,
    )
    return (
        stack(stays, others)
        .sort("admission", "pre_icu")
        .with_columns(visit=pl.int_range(1, pl.len() + 1).over("admission"))
    )


def as_on_later_days(stays: pl.DataFrame, rng: Rng) -> pl.DataFrame:
    """Patients improve or worsen as their outcome demands, which is what makes late data leak."""
    dice = Dice(rng, stays)
    change = 1.2 * col("died") + 0.8 * (col("los") > 3 * DAY) - 0.5 + 0.45 * dice.normal()
    return stays.with_columns(col(system) + change for system in (*SYSTEMS, "severity"))
