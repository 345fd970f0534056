"""CareVue's tables. It has no spells: staff charted each hour what was running."""

import polars as pl
from polars import col

from cohortwise.synthetic.frames import HOUR, as_text, attach, either, every, stack
from cohortwise.synthetic.mimic_iii.hospital import Tables
from cohortwise.synthetic.mimic_iii.metavision import late_returns, rows_of
from cohortwise.synthetic.mimic_iv.clock import at, linked
from cohortwise.synthetic.simulation.records import Records
from cohortwise.synthetic.vocabulary import vocabulary

_NOTES = {"oxygen_device": 467, "procedure": 582, "event": 640, "dialysis_type": 152}
_WORDS = {
    "No Response-ETT": "1.0 ET/Trach",
    "AF (Atrial Fibrillation)": "Atrial Fib",
    "SR (Sinus Rhythm)": "Normal Sinus",
    "CMV/ASSIST/AutoFlow": "Assist Control",
}
_CM_IN_INCH = 2.54


def tables(stays: pl.DataFrame, records: Records, newer: Tables) -> dict[str, pl.DataFrame]:
    charted = _with_own_ids(rows_of(stays, newer["chartevents"]))
    inches = (col("valuenum") / _CM_IN_INCH).round(1)
    is_height = col("item") == "height"
    charted = charted.with_columns(
        valuenum=either(is_height, inches, col("valuenum")),
        value=either(is_height, as_text(inches), col("value").replace(_WORDS)),
        valueuom=either(is_height, "in", col("valueuom")),
        warning=None,
    )
    # Each line of a flowsheet is closed by a row with no value.
    closing = charted.unique(["stay", "itemid"], keep="last", maintain_order=True)
    closing = closing.with_columns(value=None, valuenum=None, stopped=pl.lit("D/C'd"))
    noted = stack(
        linked(_notes(stays, records), stays).with_columns(charttime=at("minute")),
        late_returns(stays).with_columns(itemid=_NOTES["event"], value=pl.lit("OR Received")),
    )
    inputs = linked(stack(_amounts(records.fluids), _rates(records.infusions)), stays)
    return {
        "chartevents": stack(
            stack(charted, noted).with_columns(stopped=pl.lit("NotStopd")), closing
        ),
        "outputevents": _with_own_ids(rows_of(stays, newer["outputevents"])),
        "inputevents_cv": inputs.with_columns(charttime=at("minute")),
    }


def items() -> pl.DataFrame:
    drugs = vocabulary("infusions").select(
        "carevue_itemid", item="drug", linksto=pl.lit("inputevents")
    )
    notes = pl.DataFrame({"item": list(_NOTES), "carevue_itemid": list(_NOTES.values())})
    return (
        stack(vocabulary("icu_items"), drugs, notes.with_columns(linksto=pl.lit("chartevents")))
        .drop_nulls("carevue_itemid")
        .select(
            col("linksto").replace({"inputevents": "inputevents_cv"}),
            itemid="carevue_itemid",
            label="item",
            dbsource=pl.lit("carevue"),
        )
    )


def _with_own_ids(rows: pl.DataFrame) -> pl.DataFrame:
    """Without the rows of an item that CareVue lacks."""
    return attach(rows.drop("itemid"), _ids("icu_items", "item"), "item")


def _ids(listed: str, name: str) -> pl.DataFrame:
    return vocabulary(listed).select(name, itemid="carevue_itemid").drop_nulls()


def _notes(stays: pl.DataFrame, records: Records) -> pl.DataFrame:
    def noted(rows: pl.DataFrame, minute: str, item: str, value: str) -> pl.DataFrame:
        return rows.select("stay", minute=minute, itemid=_NOTES[item], value=pl.lit(value))

    tubes, masks = (records.ventilation.filter(invasive=each) for each in (True, False))
    filtered, dialysed = (records.dialysis.filter(continuous=each) for each in (True, False))
    arrests = records.complications.filter(illness="cardiac_arrest")
    pulses = stays.filter("newborn").select(
        "stay", minute=10, item=pl.lit("heart_rate"), value=pl.lit("140"), valuenum=140.0
    )
    return stack(
        noted(tubes, "end", "event", "Extubated"),
        noted(masks, "start", "oxygen_device", "Bipap Mask"),
        noted(masks, "end", "oxygen_device", "Nasal Cannula"),
        noted(filtered, "start", "dialysis_type", "CVVH"),
        noted(dialysed, "start", "procedure", "Hemodialysis st"),
        noted(arrests, "minute", "event", "Cardiac Arrest"),
        attach(pulses, _ids("icu_items", "item"), "item"),
    )


def _amounts(fluids: pl.DataFrame) -> pl.DataFrame:
    """What ran is charted when each hour of the stay ends, and when the bag does."""
    inputs = vocabulary("icu_items").filter(linksto="inputevents")
    given = attach(fluids, inputs.select(kind="item", itemid="carevue_itemid"), "kind")
    runs = col("end") > col("start")
    hours = every(given.filter(runs), HOUR, col("start") // HOUR * HOUR, col("end") - 1)
    until = pl.min_horizontal(col("minute") + HOUR, "end")
    share = (until - pl.max_horizontal("minute", "start")) / (col("end") - col("start"))
    return stack(
        hours.with_columns(minute=until, amount=(col("ml") * share).round(6)),
        given.filter(~runs).with_columns(minute="start", amount="ml"),
    ).with_columns(amountuom=pl.lit("ml"))


def _rates(infusions: pl.DataFrame) -> pl.DataFrame:
    drugs = vocabulary("infusions").select("drug", "unit", itemid="carevue_itemid").drop_nulls()
    running = attach(infusions.filter(col("end") > col("start")), drugs, "drug")
    unit = col("unit").str.replace_many(["/", "units", "hour"], ["", "U", "hr"])
    return stack(
        every(running, HOUR, col("start"), col("end") - 1).with_columns(rateuom=unit),
        running.with_columns(minute="end", rate=None, stopped=pl.lit("Stopped")),
    )
