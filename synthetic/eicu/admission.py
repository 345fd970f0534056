"""eICU's tables of who the patient is and what is wrong with them."""

import polars as pl
from polars import col

from cohortwise.synthetic.draws import Rng
from cohortwise.synthetic.frames import DAY, Dice, attach, either, some, stack
from cohortwise.synthetic.simulation.history import conditions
from cohortwise.synthetic.simulation.patients import twist
from cohortwise.synthetic.simulation.records import Records
from cohortwise.synthetic.vocabulary import vocabulary

_ETHNICITIES = {
    "white": "Caucasian",
    "black": "African American",
    "hispanic": "Hispanic",
    "asian": "Asian",
    "unknown": "Other/Unknown",
}
_HISTORY = "notes/Progress Notes/Past History/"
_DENIAL = "cardiovascular|chest pain / ASHD|coronary artery disease|no previous CABG"


def tables(stays: pl.DataFrame, records: Records, rng: Rng) -> dict[str, pl.DataFrame]:
    illnesses = vocabulary("illnesses").rename({"illness": "reason"})
    stays = attach(stays, illnesses, "reason")
    assessed = stays.filter(col("role") != "step_down")
    scored = some(assessed.filter(col("unit_los") >= 240), rng, 0.92)
    return {
        "patient": _patient(stays, rng),
        "admissiondx": _admission_diagnoses(assessed),
        "diagnosis": _problem_list(stays, records.complications),
        "pasthistory": _past_history(stays),
        "apacheapsvar": _apache_physiology(scored, records.labs),
        "apachepredvar": _apache_predictors(scored),
        "apachepatientresult": _apache_results(scored, rng),
    }


def _patient(stays: pl.DataFrame, rng: Rng) -> pl.DataFrame:
    def clock(minute: pl.Expr) -> pl.Expr:
        return (col("admitted") + pl.duration(minutes=minute)).dt.strftime("%H:%M:%S")

    dice = Dice(rng, stays)
    step_down, moved = col("role") == "step_down", col("unit_los") < col("los")
    died_here = col("died_in_icu") & ~moved
    to_step_down = (col("role") == "main") & (col("other_role") == "step_down")
    source = (
        pl.when(col("surgical"))
        .then(pl.lit("Operating Room"))
        .when(step_down | (col("role") == "transfer"))
        .then(either(step_down, "ICU to SDU", "Other ICU"))
        .otherwise(either(col("pre_icu") < 12 * 60, "Emergency Department", "Floor"))
    )
    later_type = either(col("role") == "transfer", "transfer", "readmit")
    general = dice.pick({"Med-Surg ICU": 7, "MICU": 2, "SICU": 1})
    cardiac = either(col("surgical"), dice.pick({"CSICU": 1, "CTICU": 1}), "Cardiac ICU")
    second_year = either(twist("second_admission"), col("second_admission"), col("era") > 1)
    return stays.select(
        "stay",
        patienthealthsystemstayid="admission_id",
        uniquepid="patient_id",
        gender=either(col("female"), "Female", "Male"),
        age=either(col("age") > 89, "> 89", col("age").cast(pl.String)),
        ethnicity=col("race").replace_strict(_ETHNICITIES),
        hospitalid="hospital",
        wardid=2 * col("hospital") + col("cardiac_unit"),
        apacheadmissiondx=either(step_down, "", col("admission_diagnosis")),
        admissionheight=either(dice.chance(0.97), col("height")),
        admissionweight="weight",
        hospitaladmittime24=clock(pl.lit(0)),
        hospitaladmitoffset=-col("pre_icu"),
        hospitaldischargeyear=2014 + second_year,
        hospitaldischargetime24=clock(col("hospital_minutes")),
        hospitaldischargeoffset=col("hospital_minutes") - col("pre_icu"),
        hospitaldischargelocation=either(
            col("outcome_unknown"), "", either(col("died"), "Death", "Home")
        ),
        hospitaldischargestatus=either(
            col("outcome_unknown"), "", either(col("died"), "Expired", "Alive")
        ),
        unittype=either(col("cardiac_unit"), cardiac, general),
        unitadmittime24=clock(col("pre_icu")),
        unitadmitsource=source,
        unitvisitnumber="visit",
        unitstaytype=either(
            step_down, "stepdown/other", either(col("visit") == 1, "admit", later_type)
        ),
        unitdischargetime24=clock(col("pre_icu") + col("unit_los")),
        unitdischargeoffset="unit_los",
        unitdischargelocation=pl.coalesce(
            either(died_here, "Death"),
            either(moved, "Other ICU"),
            either(to_step_down, "Step-Down Unit (SDU)", "Floor"),
        ),
        unitdischargestatus=either(died_here, "Expired", "Alive"),
    )


def _admission_diagnoses(stays: pl.DataFrame) -> pl.DataFrame:
    def answers(asked: pl.DataFrame, question: str | pl.Expr, answer: pl.Expr) -> pl.DataFrame:
        question = pl.lit(question) if isinstance(question, str) else question
        return asked.select(
            "stay",
            admitdxenteredoffset="noted_at",
            admitdxpath=pl.format("admission diagnosis|{}|{}", question, answer),
            admitdxname=answer,
            admitdxtext=answer,
        )

    kind = either(col("surgical"), "Operative", "Non-operative")
    return stack(
        answers(
            stays,
            pl.format("All Diagnosis|{}|Diagnosis|{}", kind, "organ_system"),
            col("admission_diagnosis"),
        ),
        answers(
            stays,
            "Was the patient admitted from the O.R. or went to the O.R. within 4 hours of "
            "admission?",
            either(col("surgical"), "Yes", "No"),
        ),
        answers(stays.filter("surgical"), "Elective", either(col("elective"), "Yes", "No")),
        answers(
            stays.filter(bypass_at=0),
            "Additional APACHE  Information|Number of grafts performed",
            col("grafts").cast(pl.String),
        ),
    )


def _problem_list(stays: pl.DataFrame, complications: pl.DataFrame) -> pl.DataFrame:
    noted = stays.select("stay", "ckd_listed", "cad_listed", minute="noted_at")
    chronic = attach(conditions(stays), noted, "stay").filter(
        ~col("condition").str.starts_with("ckd") | col("ckd_listed"),
        (col("condition") != "cad") | col("cad_listed"),
    )
    late_bypass = stays.filter(col("bypass_at") > 0)
    late_bypass = late_bypass.select("stay", illness=pl.lit("bypass"), minute="bypass_at")
    reasons = stays.filter(~col("reason").str.starts_with("bypass") | col("bypass_listed"))
    problems = stack(
        reasons.select("stay", "problem", "eicu_codes", minute="noted_at", primary=True),
        chronic,
        attach(stack(complications, late_bypass), vocabulary("illnesses"), "illness"),
        stays.filter("bypass_denied").select("stay", minute="noted_at", problem=pl.lit(_DENIAL)),
    )
    return problems.drop_nulls("problem").select(
        "stay",
        activeupondischarge=pl.lit("True"),
        diagnosisoffset="minute",
        diagnosisstring="problem",
        icd9code=col("eicu_codes").fill_null(""),
        diagnosispriority=either(col("primary"), "Primary", "Other"),
    )


def _past_history(stays: pl.DataFrame) -> pl.DataFrame:
    found = conditions(stays).drop_nulls("history")
    any_found = col("stay").is_in(found["stay"].implode())
    outcome = either(any_found, "Performed", "No Health Problems")
    paths = stack(
        stays.select("stay", path="Past History Obtain Options/" + outcome),
        found.select("stay", path="Organ Systems/" + col("history")),
    )
    leaf = col("path").str.split("/").list.last()
    return attach(paths, stays.select("stay", "noted_at"), "stay").select(
        "stay",
        pasthistoryoffset=col("noted_at") - 4,
        pasthistoryenteredoffset="noted_at",
        pasthistorynotetype=pl.lit("Admission"),
        pasthistorypath=_HISTORY + col("path"),
        pasthistoryvalue=leaf,
        pasthistoryvaluetext=leaf,
    )


def _apache_physiology(scored: pl.DataFrame, labs: pl.DataFrame) -> pl.DataFrame:
    """The first day's highest values, untimed, with -1 for missing."""
    tests = ("wbc", "creatinine", "bun", "glucose")
    highest = (
        labs.filter(col("minute") <= DAY)
        .group_by("stay")
        .agg(col("value").filter(col("measure") == test).max().alias(test) for test in tests)
    )
    unmeasured = ("eyes", "motor", "verbal", "urine", "ph", "pao2", "fio2", "bilirubin")
    return attach(scored.select("stay"), highest, "stay").with_columns(
        col(*tests).fill_null(-1), **dict.fromkeys(unmeasured, -1)
    )


def _apache_predictors(scored: pl.DataFrame) -> pl.DataFrame:
    return scored.select(
        *("stay", "aids", "lymphoma", "cirrhosis"),
        graftcount=either(col("bypass_at") == 0, col("grafts"), 3),  # 3 is the real default
        diedinhospital="died",
        hepaticfailure="varices",
        metastaticcancer="metastasis",
        leukemia=0,
        electivesurgery=either(col("surgical"), col("elective")),
        diabetes=col("diabetes") | col("complicated_diabetes"),
        visitnumber="visit",
    )


def _apache_results(scored: pl.DataFrame, rng: Rng) -> pl.DataFrame:
    score = (58 + 17 * col("severity") + 12 * Dice(rng, scored).normal()).round().clip(5, 200)
    results = scored.select(
        "stay",
        apachescore=score,
        predictedhospitalmortality=(1 / (1 + (5 - score / 22).exp())).round(4).cast(pl.String),
        actualicumortality=either(col("died_in_icu"), "EXPIRED", "ALIVE"),
        actualhospitalmortality=either(col("died"), "EXPIRED", "ALIVE"),
        actualiculos=(col("unit_los") / DAY).round(4),
    )
    return stack(*(results.with_columns(apacheversion=pl.lit(v)) for v in ("IV", "IVa")))
