"""Vital signs, laboratory results and coma scores over a period of each stay.

A period runs from the column `since` to the column `until`, in minutes from ICU admission.
"""

from typing import Any

import polars as pl
from polars import col

from cohortwise.synthetic.draws import Rng
from cohortwise.synthetic.frames import DAY, HOUR, Dice, attach, either, every, some, stack
from cohortwise.synthetic.simulation.patients import SYSTEMS, twist
from cohortwise.synthetic.simulation.profiles import Profile
from cohortwise.synthetic.vocabulary import vocabulary

_QUICK_PANELS = ("gas", "lactate")


def _measures(panel: str) -> list[dict[str, Any]]:
    return vocabulary("measures").filter(panel=panel).to_dicts()


def _state(stays: pl.DataFrame, panel: str) -> pl.DataFrame:
    """Only the columns that a panel needs, since they are about to be repeated."""
    own = [f"own_{measure['measure']}" for measure in _measures(panel)]
    return stays.select("stay", "surgical", "since", "until", "pre_icu", *SYSTEMS, *own)


def _readings(panel: str, dice: Dice, noise: float) -> dict[str, pl.Expr]:
    readings = {}
    for measure in _measures(panel):
        name, loading = measure["measure"], measure["loading"]
        z = (
            loading * col(measure["system"])
            + 0.8 * (1 - loading**2) ** 0.5 * col(f"own_{name}")
            + measure["after_surgery"] * col("surgical")
            + noise * dice.normal()
        )
        step = z * measure["width"]
        value = step.exp() * measure["median"] if measure["skewed"] else step + measure["median"]
        readings[name] = value.round(measure["decimals"]).clip(measure["low"], measure["high"])
    return readings


def vital_signs(stays: pl.DataFrame, rng: Rng, *, first_day: bool) -> pl.DataFrame:
    step = 2 * HOUR if first_day else 12 * HOUR
    rows = every(_state(stays, "vitals"), step, col("since"), col("until"))
    rows = rows.select("stay", "minute", **_readings("vitals", Dice(rng, rows), noise=0.6))
    no_temperature = col("stay").is_in(some(stays.select("stay"), rng, 0.06)["stay"].implode())
    return rows.with_columns(pl.min_horizontal("dbp", col("sbp") - 15)).with_columns(
        mbp=((col("sbp") + 2 * col("dbp")) / 3).round(),
        temperature=either(~no_temperature, col("temperature")),
    )


def ventilator_checks(stays: pl.DataFrame, ventilation: pl.DataFrame, rng: Rng) -> pl.DataFrame:
    """What is charted only while a tube is in."""
    tubes = attach(ventilation.filter("invasive"), _state(stays, "ventilator"), "stay")
    rows = every(tubes, 4 * HOUR, col("start"), col("end") - 1)
    return rows.select("stay", "minute", **_readings("ventilator", Dice(rng, rows), noise=0.4))


def laboratory(profile: Profile, stays: pl.DataFrame, rng: Rng, *, first_day: bool) -> pl.DataFrame:
    untested = twist("no_creatinine", "late_creatinine") if first_day else twist("no_creatinine")
    results = []
    for panel in vocabulary("panels").iter_rows(named=True):
        name, share = panel["panel"], panel["eicu_share" if profile.is_eicu else "mimic_iv_share"]
        if not share or not (first_day or panel["repeated_later"]):
            continue
        tested = stays.filter(~untested) if name == "chemistry" else stays
        share = either(col("surgical"), panel["surgical_share"], share)
        tested = some(_state(tested, name), rng, share)
        dice = Dice(rng, tested)
        if first_day:  # the first sample is often taken before the patient reaches the unit
            first = (col("since") + dice.between(-2 * HOUR, HOUR)).clip(5 - col("pre_icu"), "until")
            samples = every(tested, panel["hours_apart"] * HOUR, first, col("until"))
        else:
            samples = every(tested, DAY, col("since") + dice.between(0, 100), col("until"))
        results.append(_results(samples, name, rng))
        if name == "blood_count" and first_day:  # a differential is of the same sample
            earliest = samples.select("stay", "minute").unique(
                "stay", keep="first", maintain_order=True
            )
            counted = attach(some(earliest, rng, 0.6), _state(stays, "differential"), "stay")
            results.append(_results(counted, "differential", rng))
    return _as_reported(profile, stack(*results))


def results_reported_late(profile: Profile, stays: pl.DataFrame, rng: Rng) -> pl.DataFrame:
    """Samples from the first day's last hour, which already show how the next days will go."""
    results = []
    for panel in ("lactate", "blood_count"):
        samples = some(_state(stays, panel), rng, 0.6)
        samples = samples.with_columns(minute=DAY - Dice(rng, samples).between(1, 55))
        results.append(_results(samples, panel, rng).with_columns(col("reported") + HOUR))
    return _as_reported(profile, stack(*results)).filter(col("reported") > DAY)


def _as_reported(profile: Profile, results: pl.DataFrame) -> pl.DataFrame:
    if not profile.fixed_delays:
        return results
    quick = vocabulary("measures").filter(col("panel").is_in(_QUICK_PANELS))["measure"].implode()
    return results.with_columns(
        reported=col("minute") + either(col("measure").is_in(quick), 15, 2 * HOUR)
    )


def _results(samples: pl.DataFrame, panel: str, rng: Rng) -> pl.DataFrame:
    dice = Dice(rng, samples)
    delay = dice.minutes(10 if panel in _QUICK_PANELS else 65, 0.65)
    return samples.select(
        "stay", "minute", reported=col("minute") + delay, **_readings(panel, dice, noise=0.25)
    ).unpivot(index=["stay", "minute", "reported"], variable_name="measure")


def coma_scores(stays: pl.DataFrame, ventilation: pl.DataFrame, rng: Rng) -> pl.DataFrame:
    """A sedated patient with a tube scores low, whatever the state of the brain.

    Nobody is examined while sedation wears off, so every other score shows the brain alone.
    """
    rows = stays.select("stay", "since", "until", "brain", "surgical")
    rows = every(rows, 6 * HOUR, col("since") + 30, col("until")).with_row_index("row")
    tubes = attach(rows, ventilation.filter("invasive"), "stay")
    during = tubes.filter(col("minute").is_between("start", "end", closed="left"))["row"]
    waking = tubes.filter((col("minute") - col("end")).is_between(0, 2 * HOUR))["row"]
    rows = rows.filter(~col("row").is_in(waking.implode()))
    dice = Dice(rng, rows)
    rows = rows.with_columns(
        intubated=col("row").is_in(during.implode()),
        lost=(0.3 * (col("brain") + 0.4 * dice.normal() - 0.5)).clip(0, 1),
    ).with_columns(
        # After an operation, silence would be taken for the anaesthetic.
        lost=either(
            col("intubated"),
            0.3 + 0.7 * dice.uniform(),
            col("lost").clip(upper_bound=either(col("surgical"), 0.65, 1)),
        )
    )
    parts = {"eyes": (4, 3), "verbal": (5, 5), "motor": (6, 4.6)}
    return rows.select(
        "stay",
        "minute",
        "intubated",
        **{
            part: (best - fall * col("lost")).round().clip(1, best).cast(pl.Int64)
            for part, (best, fall) in parts.items()
        },
    ).with_columns(verbal=either(col("intubated"), 1, col("verbal")))
