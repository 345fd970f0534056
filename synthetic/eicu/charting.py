"""eICU's tables of measurements."""

import polars as pl
from polars import col

from cohortwise.synthetic.draws import Rng
from cohortwise.synthetic.frames import DAY, Dice, as_text, attach, either, some, stack
from cohortwise.synthetic.simulation.artefacts import with_artefacts
from cohortwise.synthetic.simulation.records import Records
from cohortwise.synthetic.vocabulary import vocabulary

_NURSE_SIGNS = {
    "heart_rate": ("Heart Rate", "Heart Rate"),
    "resp_rate": ("Respiratory Rate", "Respiratory Rate"),
    "spo2": ("O2 Saturation", "O2 Saturation"),
    "temperature": ("Temperature", "Temperature (C)"),
    "fahrenheit": ("Temperature", "Temperature (F)"),
}
_PRESSURES = {"sbp": "Systolic", "dbp": "Diastolic", "mbp": "Mean"}
_COMA_PARTS = {"eyes": "Eyes", "verbal": "Verbal", "motor": "Motor"}
_EXAMINATION = "notes/Progress Notes/Physical Exam/Physical Exam/Neurologic/GCS/"
_SEDATION_UNRECORDED = col("intubated") & col("lacks_infusiondrug")
_TO_EICU_UNITS = {"ionized_calcium": 4.008, "crp": 0.1, "ammonia": 1.703}
_FLOWSHEET = "flowsheet|Flowsheet Cell Labels|I&O|"
_CELLS = {
    "crystalloid": "Intake (ml)|Crystalloids (ml)|Crystalloids",
    "oral": "Intake (ml)|Generic Intake (ml)|P.O.",
    "blood": "Intake (ml)|Blood Products (ml)|pRBCs",
    "theatre": "Intake (ml)|Generic Intake (ml)|OR Intake",
    "urine": "Output (ml)|Urine",
    "drain": "Output (ml)|Chest Tube",
}


def tables(stays: pl.DataFrame, records: Records, rng: Rng) -> dict[str, pl.DataFrame]:
    setting = stays.select("stay", "surgical", "lacks_nursecharting", "lacks_infusiondrug")
    vitals = attach(with_artefacts(records.vitals, rng), setting, "stay")
    scores = attach(records.coma_scores, setting, "stay")
    return {
        "nursecharting": _nurse_charting(vitals, scores, records.ventilator, rng),
        "vitalperiodic": vitals.select(
            "stay",
            *(
                either(col("surgical"), col(sign)).alias(f"systemic{name.lower()}")
                for sign, name in _PRESSURES.items()
            ),
            observationoffset="minute",
            temperature=either(col("lacks_nursecharting"), col("temperature")),
            sao2="spo2",
            heartrate="heart_rate",
            respiration="resp_rate",
        ),
        "vitalaperiodic": vitals.filter(~col("surgical")).select(
            "stay",
            *(col(sign).alias(f"noninvasive{name.lower()}") for sign, name in _PRESSURES.items()),
            observationoffset="minute",
        ),
        "physicalexam": _examinations(scores.filter("lacks_nursecharting")),
        "lab": _lab(records.labs, rng),
        "intakeoutput": _intake_output(records.fluids),
    }


def _nurse_charting(
    vitals: pl.DataFrame, scores: pl.DataFrame, checks: pl.DataFrame, rng: Rng
) -> pl.DataFrame:
    def cells(
        rows: pl.DataFrame, category: str, label: pl.Expr, name: pl.Expr, value: str
    ) -> pl.DataFrame:
        return rows.drop_nulls(value).select(
            "stay",
            nursingchartoffset="minute",
            nursingchartcelltypecat=pl.lit(category),
            nursingchartcelltypevallabel=label,
            nursingchartcelltypevalname=name,
            nursingchartvalue=col(value)
            if rows.schema[value] == pl.String
            else as_text(col(value)),
        )

    vitals = vitals.with_columns(fahrenheit=(col("temperature") * 1.8 + 32).round(1))
    scores = scores.with_columns(
        total=either(
            _SEDATION_UNRECORDED,
            "Unable to score due to medication",
            as_text(pl.sum_horizontal(*_COMA_PARTS)),
        )
    )
    method = either(col("surgical"), "Invasive BP", "Non-Invasive BP")
    rows = stack(
        cells(checks, "Vital Signs", pl.lit("CVP"), pl.lit("CVP"), "cvp"),
        cells(checks, "Scores", pl.lit("RASS"), pl.lit("Value"), "rass"),
        *(
            cells(vitals, "Vital Signs", pl.lit(label), pl.lit(name), sign)
            for sign, (label, name) in _NURSE_SIGNS.items()
        ),
        *(
            cells(vitals, "Vital Signs", method, method + f" {name}", sign)
            for sign, name in _PRESSURES.items()
        ),
        *(
            cells(scores, "Scores", pl.lit("Glasgow coma score"), pl.lit(name), part)
            for part, name in (_COMA_PARTS | {"total": "GCS Total"}).items()
        ),
    )
    entered = col("nursingchartoffset") + Dice(rng, rows).between(0, 45)
    return rows.with_columns(nursingchartentryoffset=entered)


def _examinations(scores: pl.DataFrame) -> pl.DataFrame:
    findings = {"Score": either(_SEDATION_UNRECORDED, "unable to score due to meds", "scored")} | {
        f"{name} Score": as_text(col(part)) for part, name in _COMA_PARTS.items()
    }
    return stack(
        *(
            scores.select(
                "stay",
                physicalexamoffset="minute",
                physicalexampath=f"{_EXAMINATION}{name}/" + value,
                physicalexamvalue=value,
                physicalexamtext=value,
            )
            for name, value in findings.items()
        )
    )


def _lab(labs: pl.DataFrame, rng: Rng) -> pl.DataFrame:
    # A few results were first entered wrongly, and corrected within the first day.
    corrected = labs.filter(col("reported") <= DAY, col("reported") > col("minute") + 10)
    slips = some(corrected, rng, 0.003).with_columns(col("value") * 2, col("reported") - 10)
    names = vocabulary("measures").select("measure", "panel", "eicu_name", "eicu_unit")
    names = names.drop_nulls("eicu_name")
    value = (col("value") * col("measure").replace_strict(_TO_EICU_UNITS, default=1.0)).round(2)
    undetectable = col("measure").str.starts_with("troponin") & (col("value") < 0.02)
    return attach(stack(labs, slips), names, "measure").select(
        "stay",
        labresultoffset="minute",
        labtypeid=col("panel").replace_strict({"blood_count": 3, "gas": 7}, default=1),
        labname="eicu_name",
        labresult=either(~undetectable, value),
        labresulttext=either(undetectable, "<0.02", as_text(value)),
        labmeasurenamesystem="eicu_unit",
        labmeasurenameinterface="eicu_unit",
        labresultrevisedoffset="reported",
    )


def _intake_output(fluids: pl.DataFrame) -> pl.DataFrame:
    """Totals are repeated on every row of the same time, as in the real table."""
    rows = fluids.with_columns(cell=col("kind").replace_strict(_CELLS))
    intake, output = (
        (col("ml") * col("cell").str.starts_with(side)).sum().over("stay", "end")
        for side in ("Intake", "Output")
    )
    return rows.select(
        "stay",
        intakeoutputoffset="end",
        intaketotal=intake,
        outputtotal=output,
        dialysistotal=0,
        nettotal=intake - output,
        intakeoutputentryoffset="end",
        cellpath=_FLOWSHEET + col("cell"),
        celllabel=col("cell").str.split("|").list.last(),
        cellvaluenumeric="ml",
        cellvaluetext=as_text(col("ml")),
    )
