"""eICU's tables of drugs, ventilation and other treatment."""

import polars as pl
from polars import col

from cohortwise.synthetic.draws import Rng
from cohortwise.synthetic.frames import HOUR, Dice, as_text, attach, either, every, some, stack
from cohortwise.synthetic.simulation.history import procedures
from cohortwise.synthetic.simulation.records import Records
from cohortwise.synthetic.vocabulary import vocabulary

_VENTILATION = "pulmonary|ventilation and oxygenation|"
_SETTINGS = {
    "peep": "PEEP",
    "tidal_volume": "Exhaled TV (patient)",
    "plateau_pressure": "Plateau Pressure",
}


def tables(stays: pl.DataFrame, records: Records, rng: Rng) -> dict[str, pl.DataFrame]:
    tubes = records.ventilation.filter("invasive")
    checks = records.ventilator.unpivot(list(_SETTINGS), index=["stay", "minute"])
    return {
        "infusiondrug": _infusions(records.infusions, stays),
        "medication": _medication(records.prescriptions, rng),
        "admissiondrug": some(stays.filter("cad"), rng, 0.2).select(
            "stay",
            drugoffset="noted_at",
            drugenteredoffset="noted_at",
            drugname=pl.lit("ASPIRIN".ljust(60)),
            drughiclseqno=1820,
        ),
        "treatment": _treatment(stays, records),
        "careplangeneral": _care_plan(stays, records.ventilation),
        "respiratorycare": tubes.select(
            "stay",
            respcarestatusoffset="start",
            airwaytype=pl.lit("Oral ETT"),
            ventstartoffset="start",
            ventendoffset=0,  # unknown, as nearly always
        ),
        "respiratorycharting": checks.select(
            "stay",
            respchartoffset="minute",
            respchartentryoffset="minute",
            respcharttypecat=pl.lit("respFlowPtVentData"),
            respchartvaluelabel=col("variable").replace_strict(_SETTINGS),
            respchartvalue=as_text(col("value")),
        ),
        # Few of the real hospitals send their cultures.
        "microlab": some(records.specimens.filter(specimen="BLOOD CULTURE"), rng, 0.05).select(
            "stay",
            culturetakenoffset="minute",
            culturesite=pl.lit("Blood, Venipuncture"),
            organism=pl.lit("no growth"),
        ),
    }


def _infusions(infusions: pl.DataFrame, stays: pl.DataFrame) -> pl.DataFrame:
    """A rate is noted every two hours, in the unit that the name gives."""
    rows = every(infusions, 2 * HOUR, col("start"), col("end") - 1)
    rows = attach(rows, vocabulary("infusions").select("drug", "eicu_name", "eicu_unit"), "drug")
    unit = col("eicu_unit")
    factor = either(unit == "mcg/min", col("weight"), either(unit == "units/min", 1 / HOUR, 1))
    return attach(rows, stays.select("stay", "weight"), "stay").select(
        "stay",
        infusionoffset="minute",
        drugname=pl.format("{} ({})", "eicu_name", unit),
        drugrate=as_text((col("rate") * factor).round(3)),
        infusionrate=pl.lit(""),
        patientweight=either(unit == "mcg/kg/min", as_text(col("weight")), ""),
    )


def _medication(orders: pl.DataFrame, rng: Rng) -> pl.DataFrame:
    rows = attach(orders, vocabulary("drugs"), "drug")
    dice = Dice(rng, rows)
    named = dice.chance(0.6) | col("hicl").is_null()
    return rows.select(
        "stay",
        drugorderoffset=col("start") - 1,
        drugstartoffset="start",
        drugivadmixture=pl.lit("No"),
        drugordercancelled=either(dice.chance(0.03), "Yes", "No"),
        drugname=either(named, col("eicu_name")),
        drughiclseqno="hicl",
        dosage=as_text(col("dose")) + " mg",
        routeadmin="route",
        prn=pl.lit("No"),
        drugstopoffset="end",
        gtc=0,
    )


def _treatment(stays: pl.DataFrame, records: Records) -> pl.DataFrame:
    support = either(col("invasive"), "mechanical ventilation", "non-invasive ventilation")
    dialysis = either(col("continuous"), "C V V H", "hemodialysis")
    done = attach(procedures(stays), stays.select("stay", "noted_at"), "stay")
    return (
        stack(
            records.ventilation.select("stay", "start", treatment=_VENTILATION + support),
            records.dialysis.select("stay", "start", treatment="renal|dialysis|" + dialysis),
            done.select("stay", "treatment", start=pl.max_horizontal("minute", "noted_at")),
            stays.select(
                "stay",
                start="noted_at",
                treatment=pl.lit("cardiovascular|consultations|Cardiology consultation"),
            ),
        )
        .drop_nulls("treatment")
        .select(
            "stay",
            treatmentoffset="start",
            treatmentstring="treatment",
            activeupondischarge=pl.lit("False"),
        )
    )


def _care_plan(stays: pl.DataFrame, ventilation: pl.DataFrame) -> pl.DataFrame:
    def entries(rows: pl.DataFrame, minute: str, breathing: str, airway: str) -> pl.DataFrame:
        return stack(
            *(
                rows.select(
                    "stay", cplitemoffset=minute, cplgroup=pl.lit(group), cplitemvalue=pl.lit(value)
                )
                for group, value in (("Ventilation", breathing), ("Airway", airway))
            )
        )

    tube, no_tube = "Intubated/oral ETT", "Not intubated/normal airway"
    unaided = "Spontaneous - adequate"
    # A spell that runs on into another one does not end with the patient breathing unaided.
    spells = ventilation.with_row_index("spell")
    overlapped = attach(spells, ventilation.select("stay", since="start", until="end"), "stay")
    overlapped = overlapped.filter(col("end").is_between("since", "until", closed="left"))
    weaned = spells.filter(~col("spell").is_in(overlapped["spell"].implode()))
    ventilated = "Ventilated - with daily extubation evaluation"
    return stack(
        entries(stays.with_columns(minute=0), "minute", unaided, no_tube),
        entries(ventilation.filter("invasive"), "start", ventilated, tube),
        entries(ventilation.filter(invasive=False), "start", "Non-invasive ventilation", no_tube),
        entries(weaned, "end", unaided, no_tube),
    ).with_columns(activeupondischarge=pl.lit("False"))
