"""Rewrites a download so that everything after some patients' windows is gone or different."""

import duckdb
import numpy as np
import pandas as pd

from cohortwise.common.layouts import SYNTHETIC_FILE, layout

# For each table: when a row became known, and what a changed row says instead.
MIMIC = {
    "chartevents": ("charttime", "valuenum = 1 + valuenum / 2, value = 'AF (Atrial Fibrillation)'"),
    "labevents": ("greatest(charttime, storetime)", "valuenum = 1 + valuenum / 2, value = 'VEN.'"),
    "inputevents": ("starttime", "amount = amount + 100, itemid = 221906, rate = 0.5"),
    "outputevents": ("charttime", "value = value + 100"),
    "procedureevents": ("starttime", "itemid = 225466"),
    "prescriptions": ("starttime", "drug = 'Apixaban and ceftriaxone'"),
    "microbiologyevents": (
        "coalesce(charttime, chartdate + INTERVAL 1 DAY)",
        "spec_type_desc = 'BLOOD CULTURE'",
    ),
    "services": ("transfertime", "curr_service = 'CSURG'"),
    "transfers": ("intime", "careunit = 'Cardiac Vascular Intensive Care Unit (CVICU)'"),
    "procedures_icd": ("chartdate", "icd_code = '3614', icd_version = 9"),
}
OLDER = {
    "chartevents": (
        "charttime",
        "valuenum = 1 + valuenum / 2, value = 'OR Received', itemid = if(row_id % 9, itemid, 640)",
    ),
    "labevents": (
        "charttime + to_minutes(if(itemid <= 50828, 15, 120))",
        "valuenum = 1 + valuenum / 2, value = 'VEN'",
    ),
    "inputevents_cv": ("charttime", "amount = amount + 100, itemid = 30047, rate = 5"),
    "inputevents_mv": MIMIC["inputevents"],
    "procedureevents_mv": MIMIC["procedureevents"],
    "prescriptions": ("startdate + INTERVAL 1 DAY", MIMIC["prescriptions"][1]),
    "transfers": ("intime", "curr_careunit = 'CSRU'"),
} | {name: MIMIC[name] for name in ("outputevents", "microbiologyevents", "services")}
EICU = {
    "nursecharting": ("nursingchartoffset", "nursingchartvalue = '33'"),
    "vitalperiodic": ("observationoffset", "heartrate = 33, temperature = 33, systemicmean = 33"),
    "vitalaperiodic": ("observationoffset", "noninvasivemean = 33"),
    "lab": ("greatest(labresultoffset, labresultrevisedoffset)", "labresult = 1 + labresult / 2"),
    "intakeoutput": ("intakeoutputoffset", "cellvaluenumeric = 33, dialysistotal = -900"),
    "infusiondrug": ("infusionoffset", "drugname = 'Dopamine (mcg/kg/min)', drugrate = '20'"),
    "medication": ("greatest(drugorderoffset, drugstartoffset)", "drugname = 'apixaban'"),
    "diagnosis": ("diagnosisoffset", "icd9code = '427.5, 585.6, 414.00, 038.9'"),
    "pasthistory": (
        "greatest(pasthistoryoffset, pasthistoryenteredoffset)",
        "pasthistorypath = 'x/Organ Systems/Infectious Disease (R)/AIDS/AIDS'",
    ),
    "treatment": ("treatmentoffset", "treatmentstring = 'renal|dialysis|C V V H'"),
    "admissiondx": ("admitdxenteredoffset", "admitdxpath = 'admission diagnosis|Elective|Yes'"),
    "careplangeneral": ("cplitemoffset", "cplitemvalue = 'Intubated/oral ETT'"),
    "respiratorycare": ("respcarestatusoffset", "airwaytype = 'Oral ETT'"),
    "respiratorycharting": ("respchartoffset", "respchartvalue = '99'"),
    "physicalexam": ("physicalexamoffset", "physicalexamvalue = '3'"),
}
# These have rules of their own below, or hold no patient's rows.
OTHER_TABLES = {
    "mimic-iv": {"icustays", "admissions", "patients", "diagnoses_icd", "d_items"},
    "eicu": {"patient", "apachepatientresult"},
    "mimic-iii": {
        "icustays",
        "admissions",
        "patients",
        "diagnoses_icd",
        "procedures_icd",
        "d_items",
    },
}
TIMED_TABLES = {"mimic-iv": MIMIC, "eicu": EICU, "mimic-iii": OLDER}
# Rows in any stay's first day tell whether its hospital supplies these, so they are only changed.
JUDGE_SUPPLY = ("infusiondrug", "medication")


def rewritten_tables(database):
    return {*TIMED_TABLES[database], *OTHER_TABLES[database]}


def rewrite_future(source, database, target, stays, seed):
    """Choose one stay and window for each patient, and give the hours of each chosen stay.

    Windows count from the `index_minute` of `stays`.
    """
    random = np.random.default_rng(seed)
    chosen = stays.sample(frac=1, random_state=seed).drop_duplicates("patient_id").index
    cuts = pd.DataFrame({"stay": chosen, "hours": random.choice([6, 12, 24], len(chosen))})
    cuts["minutes"] = 60 * cuts.hours + stays.index_minute[chosen].to_numpy()
    db = duckdb.connect(config={"threads": 1})
    db.register("chosen", cuts)
    db.execute("SELECT setseed(?)", [1 / (seed + 1)]).fetchall()
    files = {file.name.split(".")[0].lower(): file for file in source.rglob("*.csv.gz")}
    tables = [table for table in layout(database).tables.values() if table.name in files]
    for table in tables:
        types = {c.name: c.kind.replace("integer", "bigint") for c in table.columns.values()}
        db.read_csv(files[table.name], dtype=types, quotechar='"', escapechar='"').create(
            table.name
        )
    _rewrite_eicu(db) if database == "eicu" else _rewrite_mimic(db, database)
    for table in tables:
        file = target / table.file.replace(".csv.gz", ".parquet")
        file.parent.mkdir(parents=True, exist_ok=True)
        db.table(table.name).write_parquet(str(file))
    (target / SYNTHETIC_FILE).write_text("Rewritten.\n")
    return cuts.set_index("stay").hours


def _rewrite_mimic(db, database):
    is_older = database == "mimic-iii"
    suffix, code = ("_mv", "icd9_code") if is_older else ("", "icd_code")
    version, later = "10 AS icd_version,", "'B20', icd_version = 10"
    acute = ["I469", "I214", "I4891", "I5021", "I639", "G8190"]
    if is_older:
        version, later, acute = "", "'042'", ["4275", "41071", "42731", "42821", "43491", "34290"]
    db.execute(f"""
        CREATE TABLE cuts AS
        SELECT subject_id AS who, hadm_id AS admission, intime + to_seconds(60 * minutes) AS cut
        FROM chosen JOIN icustays ON stay = {layout(database).stay_column}
    """)
    theirs = "subject_id = who"
    for table, (known, change) in TIMED_TABLES[database].items():
        db.execute(
            f"DELETE FROM {table} USING cuts WHERE {theirs} AND {known} > cut AND random() < .5"
        )
        db.execute(f"UPDATE {table} SET {change} FROM cuts WHERE {theirs} AND {known} > cut")
    db.execute(f"""
        -- What was running goes on for as long again, at the same rate.
        UPDATE inputevents{suffix}
        SET endtime = endtime + (endtime - starttime), amount = 2 * amount
        FROM cuts WHERE {theirs} AND starttime <= cut AND endtime > cut;
        UPDATE procedureevents{suffix} SET endtime = cut + INTERVAL 1 MINUTE
        FROM cuts WHERE {theirs} AND starttime <= cut AND endtime > cut;

        DELETE FROM icustays USING cuts WHERE {theirs} AND intime > cut;
        UPDATE icustays SET outtime = cut + INTERVAL 1 MINUTE
        FROM cuts WHERE {theirs} AND outtime > cut;
        UPDATE admissions
        SET dischtime = cut + INTERVAL 1 MINUTE, deathtime = cut + INTERVAL 1 MINUTE,
            hospital_expire_flag = 1
        FROM cuts WHERE hadm_id = admission AND least(dischtime, deathtime) > cut;
        UPDATE patients SET dod = CAST(cut AS DATE) + 1 FROM cuts WHERE {theirs};

        -- Acute conditions are coded at discharge, or no longer are; later admissions get any code.
        DELETE FROM diagnoses_icd USING cuts WHERE hadm_id = admission AND seq_num > 1
            AND regexp_matches({code}, '^(I46|I21|I480|I4891|I5021|I63|4275|410|42731|42821)');
        INSERT INTO diagnoses_icd BY NAME
        SELECT who AS subject_id, admission AS hadm_id, 40 AS seq_num, {version}
            unnest({acute}) AS {code}
        FROM cuts;
        UPDATE diagnoses_icd SET {code} = {later} WHERE hadm_id IN (
            SELECT hadm_id FROM admissions JOIN cuts ON {theirs}
            WHERE admittime > cut AND hadm_id <> admission
        );
    """)
    if is_older:  # an angioplasty and dialysis, whose codes have no date
        db.execute("""
            INSERT INTO procedures_icd BY NAME
            SELECT admission AS hadm_id, 40 AS seq_num, unnest(['0066', '3995']) AS icd9_code
            FROM cuts
        """)


def _rewrite_eicu(db):
    db.execute("""
        CREATE TABLE cuts AS
        SELECT part.patientunitstayid AS part, part.patientunitstayid = stay AS own,
            minutes + part.hospitaladmitoffset - index.hospitaladmitoffset AS cut
        FROM chosen
        JOIN patient AS index ON stay = index.patientunitstayid
        JOIN patient AS part USING (patienthealthsystemstayid)
    """)
    for table, (known, change) in EICU.items():
        later = f"patientunitstayid = part AND {known} > cut"
        removable = f"own AND {known} > 1440" if table in JUDGE_SUPPLY else "TRUE"
        db.execute(
            f"DELETE FROM {table} USING cuts WHERE {later} AND {removable} AND random() < .5"
        )
        db.execute(f"UPDATE {table} SET {change} FROM cuts WHERE {later}")
    db.execute("""
        UPDATE patient SET unitdischargeoffset = cut + 1, unitdischargestatus = 'Expired'
        FROM cuts WHERE patientunitstayid = part AND cut >= 0 AND unitdischargeoffset > cut;
        UPDATE patient SET hospitaldischargeoffset = cut + 1, hospitaldischargestatus = 'Expired'
        FROM cuts WHERE patientunitstayid = part AND hospitaldischargeoffset > cut;
        UPDATE patient SET dischargeweight = 33;
        DELETE FROM apacheapsvar;
        DELETE FROM apachepredvar;
        UPDATE apachepatientresult SET apachescore = 33;
    """)
