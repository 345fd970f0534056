"""The tables of MIMIC-IV's icu folder."""

import polars as pl
from polars import col

from cohortwise.synthetic.draws import Rng
from cohortwise.synthetic.frames import DAY, HOUR, Dice, as_text, attach, either, every, some, stack
from cohortwise.synthetic.mimic_iv.clock import at, linked, serial
from cohortwise.synthetic.simulation.artefacts import with_artefacts
from cohortwise.synthetic.simulation.records import Records
from cohortwise.synthetic.vocabulary import vocabulary

_COMA_WORDS = {
    "eyes": ("None", "To Pain", "To Speech", "Spontaneously"),
    "verbal": (
        *("No Response", "Incomprehensible sounds", "Inappropriate Words", "Confused"),
        "Oriented",
    ),
    "motor": (
        *("No response", "Abnormal extension", "Abnormal Flexion", "Flex-withdraws"),
        *("Localizes Pain", "Obeys Commands"),
    ),
}
_PRESSURES = ("sbp", "dbp", "mbp")
_CARDIAC_SURGERY = "Cardiac Vascular Intensive Care Unit (CVICU)"
_OUTPUTS = ("urine", "drain")


def tables(stays: pl.DataFrame, records: Records, rng: Rng) -> dict[str, pl.DataFrame]:
    charted = stack(
        _vital_signs(records.vitals, stays, rng),
        _coma_scores(records.coma_scores),
        records.ventilator.unpivot(
            index=["stay", "minute"], variable_name="item", value_name="valuenum"
        ),
        _size(stays, rng),
        _rhythms(stays, records.complications),
        _ventilator_modes(records.ventilation),
    )
    out = records.fluids.filter(col("kind").is_in(_OUTPUTS))
    out = out.select("stay", item="kind", minute="start", value="ml")
    icustays = _icustays(stays, rng)
    return {
        "icustays": icustays,
        "transfers": _transfers(icustays),
        "chartevents": _observations(charted, stays, rng).with_columns(
            value=pl.coalesce("value", as_text(col("valuenum"))), warning=0
        ),
        "outputevents": _observations(out, stays, rng),
        "inputevents": _inputevents(records, stays),
        "procedureevents": _procedureevents(records, stays),
    }


def items() -> pl.DataFrame:
    drugs = vocabulary("infusions").select(
        "itemid", item="drug", unit=pl.lit("mg"), linksto=pl.lit("inputevents")
    )
    return stack(vocabulary("icu_items"), drugs).with_columns(
        label="item", abbreviation="item", unitname="unit"
    )


def _icustays(stays: pl.DataFrame, rng: Rng) -> pl.DataFrame:
    general = {
        "Medical Intensive Care Unit (MICU)": 5,
        "Medical/Surgical Intensive Care Unit (MICU/SICU)": 3,
        "Surgical Intensive Care Unit (SICU)": 2,
    }
    unit = either(
        col("surgical"),
        _CARDIAC_SURGERY,
        either(col("cardiac_unit"), "Coronary Care Unit (CCU)", Dice(rng, stays).pick(general)),
    )
    return stays.with_columns(
        first_careunit=unit, last_careunit=unit, outtime=at("los"), los=col("los") / DAY
    )


def _transfers(icustays: pl.DataFrame) -> pl.DataFrame:
    """A patient who has a bypass during a stay moves to the surgical unit, within that stay."""
    operated = col("bypass_at") > 0
    beds = stack(
        icustays.with_columns(
            careunit="first_careunit", outtime=either(operated, at("bypass_at"), col("outtime"))
        ),
        icustays.filter(operated).with_columns(
            careunit=pl.lit(_CARDIAC_SURGERY), intime=at("bypass_at")
        ),
    )
    return beds.with_columns(transfer_id=serial(), eventtype=pl.lit("transfer"))


def _observations(rows: pl.DataFrame, stays: pl.DataFrame, rng: Rng) -> pl.DataFrame:
    rows = attach(rows, vocabulary("icu_items").select("item", "itemid", valueuom="unit"), "item")
    rows = linked(rows.sort("stay", "minute", maintain_order=True), stays)
    entered = col("minute") + Dice(rng, rows).between(0, 45)
    return rows.with_columns(charttime=at("minute"), storetime=at(entered))


def _vital_signs(vitals: pl.DataFrame, stays: pl.DataFrame, rng: Rng) -> pl.DataFrame:
    """Surgical patients have an arterial line. The others' temperatures are in Fahrenheit."""
    rows = attach(with_artefacts(vitals, rng), stays.select("stay", "surgical"), "stay")
    surgical = col("surgical")
    return (
        rows.with_columns(
            *(either(surgical, col(name)).alias(f"arterial_{name}") for name in _PRESSURES),
            *(either(~surgical, col(name)).alias(name) for name in _PRESSURES),
            fahrenheit=either(~surgical, (col("temperature") * 1.8 + 32).round(1)),
            temperature=either(surgical, col("temperature")),
        )
        .drop("surgical")
        .unpivot(index=["stay", "minute"], variable_name="item", value_name="valuenum")
        .drop_nulls("valuenum")
    )


def _coma_scores(scores: pl.DataFrame) -> pl.DataFrame:
    rows = []
    for part, words in _COMA_WORDS.items():
        value = col(part).replace_strict(dict(enumerate(words, start=1)), return_dtype=pl.String)
        if part == "verbal":
            value = either(col("intubated"), "No Response-ETT", value)
        rows.append(scores.select("stay", "minute", item=pl.lit(part), value=value, valuenum=part))
    return stack(*rows)


def _size(stays: pl.DataFrame, rng: Rng) -> pl.DataFrame:
    return stack(
        *(
            some(stays, rng, share).select("stay", minute=0, item=pl.lit(name), valuenum=name)
            for name, share in (("weight", 0.98), ("height", either(col("surgical"), 0.95, 0.7)))
        )
    )


def _rhythms(stays: pl.DataFrame, complications: pl.DataFrame) -> pl.DataFrame:
    fibrillation = "AF (Atrial Fibrillation)"
    on_arrival = stays.filter(col("arrival") < col("los")).select(
        "stay",
        minute="arrival",
        value=either(col("permanent_af"), fibrillation, "SR (Sinus Rhythm)"),
    )
    onsets = complications.filter(illness="atrial_fibrillation")
    onsets = onsets.select("stay", "minute", value=pl.lit(fibrillation))
    return stack(on_arrival, onsets).with_columns(item=pl.lit("rhythm"))


def _ventilator_modes(ventilation: pl.DataFrame) -> pl.DataFrame:
    checks = every(ventilation.filter("invasive"), 4 * HOUR, col("start"), col("end"))
    return checks.select(
        "stay", "minute", item=pl.lit("ventilator_mode"), value=pl.lit("CMV/ASSIST/AutoFlow")
    )


def _orders(rows: pl.DataFrame, stays: pl.DataFrame) -> pl.DataFrame:
    """What happens at one moment is entered as lasting a minute."""
    end = pl.max_horizontal("end", col("start") + 1)
    return linked(rows, stays, "weight").with_columns(
        starttime=at("start"),
        endtime=at(end),
        storetime=at(end),
        orderid=serial(),
        linkorderid=serial(),
        patientweight="weight",
        isopenbag=0,
        continueinnextdept=0,
        statusdescription=pl.lit("FinishedRunning"),
    )


def _inputevents(records: Records, stays: pl.DataFrame) -> pl.DataFrame:
    minutes = col("end") - col("start")
    fluids = records.fluids.filter(~col("kind").is_in(_OUTPUTS)).rename({"kind": "item"})
    fluids = attach(fluids, vocabulary("icu_items"), "item").with_columns(
        amount="ml",
        amountuom="unit",
        rate=either(minutes > 0, (col("ml") * HOUR / minutes).round(4)),
        rateuom=either(minutes > 0, "mL/hour"),
        ordercategoryname="category",
        ordercategorydescription=either(minutes > 0, "Continuous IV", "Bolus"),
    )
    drugs = attach(records.infusions, vocabulary("infusions").drop("rate"), "drug")
    drugs = attach(drugs.filter(minutes > 0), stays.select("stay", kg="weight"), "stay")
    hourly = col("unit").str.ends_with("/hour")
    drugs = drugs.with_columns(
        amount=(col("rate") * minutes * either(hourly, 1 / HOUR, col("kg") / 1000)).round(4),
        amountuom=either(col("unit") == "units/hour", "units", "mg"),
        rateuom="unit",
        ordercategoryname=pl.lit("01-Drips"),
        ordercategorydescription=pl.lit("Continuous Med"),
    )
    return _orders(stack(fluids, drugs), stays).with_columns(
        ordercomponenttypedescription=pl.lit("Main order parameter"),
        originalamount="amount",
        originalrate="rate",
    )


def _procedureevents(records: Records, stays: pl.DataFrame) -> pl.DataFrame:
    arrests = records.complications.filter(illness="cardiac_arrest")
    rows = stack(
        records.ventilation.with_columns(item=either(col("invasive"), "invasive", "noninvasive")),
        records.dialysis.with_columns(item=either(col("continuous"), "crrt", "hemodialysis")),
        arrests.select("stay", item="illness", start="minute", end="minute"),
    )
    return _orders(attach(rows, vocabulary("icu_items"), "item"), stays).with_columns(
        value=(col("end") - col("start")).clip(lower_bound=1),
        valueuom="unit",
        ordercategoryname="category",
    )
