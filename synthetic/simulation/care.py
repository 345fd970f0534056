"""What is done for each patient, and what befalls them, between `since` and `until`."""

import polars as pl
from polars import col

from cohortwise.synthetic.draws import Rng
from cohortwise.synthetic.frames import DAY, HOUR, Dice, attach, either, every, some, stack
from cohortwise.synthetic.simulation.profiles import Profile
from cohortwise.synthetic.vocabulary import vocabulary

INFECTIONS = ("sepsis", "pneumonia")


def _spells(stays: pl.DataFrame, rng: Rng, logit: pl.Expr, hours: float | pl.Expr) -> pl.DataFrame:
    """For some stays, a treatment with a start and an end. After surgery it starts on arrival."""
    treated = stays.filter(Dice(rng, stays).odds(logit))
    dice = Dice(rng, treated)
    wait = either(col("surgical") & (col("since") < DAY), 0, dice.minutes(2 * HOUR, 1.0))
    return (
        treated.with_columns(start=col("since") + wait)
        .with_columns(end=col("start") + dice.minutes(hours * HOUR, 0.6))
        .filter(col("start") < col("until"))
    )


def ventilation(stays: pl.DataFrame, rng: Rng, *, first_day: bool) -> pl.DataFrame:
    need = 0.9 * col("lungs") + 0.6 * col("brain")
    after_surgery = col("surgical") & first_day
    hours = either(after_surgery, 6, 20) * (0.3 * col("lungs")).exp()
    tubes = _spells(
        stays, rng, either(after_surgery, 3.5, need - (1.6 if first_day else 2.4)), hours
    )
    others = stays.filter(~col("stay").is_in(tubes["stay"].implode()))
    masks = _spells(others, rng, 0.8 * col("lungs") - either(after_surgery, 0.5, 2.3), 5)
    return stack(
        tubes.select("stay", "start", "end", invasive=True),
        masks.select("stay", "start", "end", invasive=False),
    )


def infusions(stays: pl.DataFrame, rng: Rng, *, first_day: bool) -> pl.DataFrame:
    """Each infusion runs at one rate and is then weaned to half of it."""
    rows = []
    for drug in vocabulary("infusions").drop_nulls("medical_odds").iter_rows(named=True):
        usual = either(col("surgical") & first_day, drug["surgical_odds"], drug["medical_odds"])
        given = _spells(stays, rng, usual + 1.1 * col("circulation"), 9)
        rate = Dice(rng, given).around(drug["rate"], 0.35) * (0.2 * col("circulation")).exp()
        rows.append(given.select("stay", "start", "end", drug=pl.lit(drug["drug"]), rate=rate))
    whole = stack(*rows)
    halfway = (col("start") + col("end")) // 2
    return stack(
        whole.with_columns(end=halfway), whole.with_columns(col("rate") / 2, start=halfway)
    ).with_columns(col("rate").round(3))


def sedation(ventilation: pl.DataFrame, rng: Rng) -> pl.DataFrame:
    """Propofol runs for as long as the tube is in, and for a few so does a muscle relaxant."""
    tubes = ventilation.filter("invasive").select("stay", "start", "end")
    drugs = stack(
        tubes.with_columns(drug=pl.lit("propofol")),
        some(tubes, rng, 0.05).with_columns(drug=pl.lit("cisatracurium")),
    )
    return attach(drugs, vocabulary("infusions").select("drug", "rate"), "drug")


def dialysis(stays: pl.DataFrame, rng: Rng) -> pl.DataFrame:
    need = either(col("chronic_dialysis"), 0, 0.55 * col("kidneys") + col("severity") - 5.5)
    unstable = col("circulation") > 0.7
    sessions = _spells(stays, rng, need, either(unstable, 30, 3.5))
    return sessions.select("stay", "start", "end", continuous=unstable)


def fluids(profile: Profile, stays: pl.DataFrame, rng: Rng, *, first_day: bool) -> pl.DataFrame:
    """Volumes in and out. One that was charted at a moment has the same start and end."""
    dice = Dice(rng, stays)
    usual_intake = either(col("surgical") & first_day, 4300, 2300) * profile.fluid_scale
    usual_urine = either(col("chronic_dialysis"), 250, 1900)
    stays = stays.select(
        *("stay", "surgical", "since", "until", "anemia"),
        intake=dice.around(usual_intake, 0.36) * (0.16 * col("circulation")).exp(),
        urine=dice.around(usual_urine, 0.35)
        * (-0.06 * col("kidneys") - 0.2 * col("severity")).exp(),
    )
    step = 5 * HOUR if first_day else 12 * HOUR
    bags = every(stays, step, col("since"), col("until") - 1)
    bags = bags.select(
        "stay",
        kind=pl.lit("crystalloid"),
        start="minute",
        end=col("minute") + step,
        ml=Dice(rng, bags).around(col("intake") * step / DAY, 0.3),
    )
    if profile.is_eicu:  # which records when a volume was charted, and not when it began
        bags = bags.with_columns(start=col("start") + step // 2, end=col("start") + step // 2)
    step = 3 * HOUR if first_day else 12 * HOUR
    voids = every(stays, step, col("since") + step // 2, col("until"))
    urine = Dice(rng, voids).around(col("urine") * step / DAY, 0.3)
    urine = urine.clip(lower_bound=5)  # eICU's hospitals write a count of voids as 1 to 4
    rows = [
        bags,
        voids.select("stay", kind=pl.lit("urine"), start="minute", end="minute", ml=urine),
        _once(some(stays, rng, 0.55), "oral", 240, rng),
        _once(stays.filter(Dice(rng, stays).odds(1.3 * col("anemia") - 2)), "blood", 350, rng),
    ]
    if first_day:
        operated = stays.filter("surgical")
        handover = -Dice(rng, operated).between(1, 30) if profile.is_eicu else col("since")
        theatre = _once(operated, "theatre", 2900, rng).with_columns(
            start=operated.select(handover).to_series()
        )
        rows += [theatre.with_columns(end="start"), _once(operated, "drain", 420, rng)]
    return stack(*rows).with_columns(col("ml").round())


def _once(stays: pl.DataFrame, kind: str, ml: float, rng: Rng) -> pl.DataFrame:
    dice = Dice(rng, stays)
    start = dice.between(col("since"), col("until") - 2).clip(lower_bound=1)
    return stays.select("stay", kind=pl.lit(kind), start=start, end=start, ml=dice.around(ml, 0.3))


def prescriptions(stays: pl.DataFrame, rng: Rng, *, first_day: bool) -> pl.DataFrame:
    """After the first day, long-term drugs are started mostly in those who are getting better."""
    rows = []
    for drug in vocabulary("drugs").iter_rows(named=True):
        if first_day:
            share = either(col("cad"), drug["with_cad"], drug["without_cad"])
        else:
            share = drug["started_later"] * either(col("died"), 0.25, 1)
        treated = some(stays.select("stay", "since", "until", share=share), rng, col("share"))
        dice = Dice(rng, treated)
        start = dice.between(col("since"), col("until")).clip(lower_bound=2)
        end = start + dice.minutes(3 * DAY, 0.5)
        rows.append(treated.select("stay", drug=pl.lit(drug["drug"]), start=start, end=end))
    return stack(*rows)


def infection_care(
    stays: pl.DataFrame, complications: pl.DataFrame, rng: Rng, *, first_day: bool
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Specimens and antibiotics. A culture and then a course follow each infection. Surgery brings
    a screening swab and a preventive dose, which show no suspicion."""
    arrivals = stays.filter(pl.lit(first_day)).with_columns(minute="since")
    infected = stack(
        arrivals.filter(col("reason").is_in(INFECTIONS)), complications.filter(illness="infection")
    ).select("stay", "minute", specimen=pl.lit("BLOOD CULTURE"), drug=pl.lit("ceftriaxone"))
    operated = arrivals.filter("surgical").select(
        "stay", "minute", specimen=pl.lit("MRSA SCREEN"), drug=pl.lit("cefazolin")
    )
    taken = stack(infected, operated)
    start = col("minute") + Dice(rng, taken).between(2, HOUR)
    orders = taken.select("stay", "drug", start=start, end=start + 2 * DAY)
    return taken.drop("drug"), orders


def complications(stays: pl.DataFrame, rng: Rng, *, first_day: bool) -> pl.DataFrame:
    """Later ones follow the outcome, so a discharge code for one of them gives it away."""
    if first_day:
        logits = {
            "atrial_fibrillation": 0.4 * col("circulation") + (col("age") - 70) / 25 - 2.2,
            "cardiac_arrest": col("circulation") - 4.8,
            "kidney_injury": 0.3 * col("kidneys") - 2,
        }
    else:
        died, slow = col("died"), col("los") > 3 * DAY
        logits = {
            "atrial_fibrillation": 2.0 * slow + 0.5 * died - 2.4,
            "acute_heart_failure": 2.0 * slow + 0.8 * died - 3.2,
            "cardiac_arrest": 4.6 * died - 5.2,
            "infection": 1.2 * slow + 0.8 * died - 3.2,
            "stroke": 1.2 * slow + 1.2 * died - 4.5,
            "kidney_injury": 1.2 * slow + 1.2 * died - 2.4,
        }
    rows = []
    for illness, logit in logits.items():
        struck = stays.filter(Dice(rng, stays).odds(logit))
        minute = Dice(rng, struck).between(col("since"), col("until"))
        rows.append(struck.select("stay", illness=pl.lit(illness), minute=minute))
    return stack(*rows)
