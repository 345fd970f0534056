"""Made-up patients in MIMIC-III's tables, and MIMIC-IV's cases told again in its systems."""

import math
from collections import defaultdict
from datetime import datetime, timedelta

from support.charts import ARRIVAL, MimicStay, Stay, ids

SYSTEMS = {"carevue": 1_000_000, "metavision": 2_000_000}  # what is added to a twin's ids


class OlderStay(Stay):
    database = "mimic-iii"
    at = MimicStay.at

    def __init__(self, subject, admission, arrival):
        super().__init__()
        self.subject, self.admission, self.arrival = subject, admission, arrival

    def gives(self, *, settings=None, **values):
        return super().gives(settings=TWIN_SETTINGS if settings is None else settings, **values)

    def is_not_in(self, cohort):
        return super().is_not_in(cohort, settings=TWIN_SETTINGS)

    def add(self, table, **cells):
        keys = {"subject_id": self.subject, "hadm_id": self.admission, "icustay_id": self.id}
        self.rows[table].append(keys | cells)
        return self

    def chart(self, item, value, hour=1, **cells):
        cells = {"valuenum": None if isinstance(value, str) else value} | cells
        return self.add("chartevents", itemid=item, value=value, charttime=self.at(hour), **cells)

    def lab(self, item, value, hour=1, unit=None):
        cells = {"value": value, "valuenum": None if isinstance(value, str) else value}
        return self.add("labevents", itemid=item, charttime=self.at(hour), valueuom=unit, **cells)

    def rate(self, item, rate, hour=1, unit="mcgkgmin", stopped=None):
        cells = {"rate": rate, "rateuom": unit, "stopped": stopped}
        return self.add("inputevents_cv", itemid=item, charttime=self.at(hour), **cells)

    def amount(self, item, amount, hour=1, unit="ml"):
        cells = {"amount": amount, "amountuom": unit}
        return self.add("inputevents_cv", itemid=item, charttime=self.at(hour), **cells)

    def timed(self, table, item, from_hour, to_hour, **cells):
        times = {"starttime": self.at(from_hour), "endtime": self.at(to_hour)}
        return self.add(table, itemid=item, **times, **cells)

    def output(self, item, ml, hour=1, **cells):
        return self.add("outputevents", itemid=item, value=ml, charttime=self.at(hour), **cells)

    def labelled(self, item, label, table):
        return self.add("d_items", itemid=item, label=label, linksto=table)

    def order(self, drug, day=0, last_day=None):
        first, last = (self.at(24 * d).date() for d in (day, day if last_day is None else last_day))
        return self.add("prescriptions", drug=drug, startdate=first, enddate=last)

    def operation(self, *codes):
        for position, code in enumerate(codes, start=1):
            self.add("procedures_icd", icd9_code=code, seq_num=position)
        return self

    service, culture, died_at_home = MimicStay.service, MimicStay.culture, MimicStay.died_at_home

    def icu(self, hours, unit, system):
        times = {"intime": self.at(0), "outtime": self.at(hours)}
        return self.add("icustays", first_careunit=unit, dbsource=system, **times)

    def next_stay(self, hour, hours=48, unit="CSRU"):
        other = OlderStay(self.subject, self.admission, self.at(hour))
        other.rows = self.rows
        return other.icu(hours, unit, self.rows["icustays"][0]["dbsource"])


def older_stay(system="carevue", *, born="2100-01-01", hours=48, before=6, unit="MICU", **cells):
    stay = OlderStay(next(ids), next(ids), ARRIVAL)
    stay.add("patients", gender="M", dob=datetime.fromisoformat(born))
    usual = {"admittime": stay.at(-before), "dischtime": stay.at(240), "hospital_expire_flag": 0}
    stay.add("admissions", **usual | {"admission_type": "EMERGENCY"} | cells)
    return stay.icu(hours, unit, system)


class NoTwin(Exception):
    """The case rests on a time, a code or an item that the older database cannot hold."""


# Results have no delay unless a case asks for one, as MIMIC-IV's cases give none.
TWIN_SETTINGS = {"lab_delay_minutes": 0, "gas_delay_minutes": 0}

_CAREVUE_IDS = {
    220045: 211,
    220050: 51,
    220052: 52,
    220181: 456,
    220210: 618,
    220277: 646,
    220048: 212,
    223761: 678,
    223762: 676,
    223835: 190,
    226512: 762,
    224639: 763,
    226707: 920,
    220739: 184,
    223900: 723,
    223901: 454,
    223849: 720,
    226732: 467,
    226559: 40055,
    226560: 40069,
    226588: 40076,
    226627: 40061,
    226713: 40085,
    225158: 30018,
    226364: 30101,
    225168: 30001,
    226452: 30056,
    221906: 30120,
    221289: 30119,
    221662: 30043,
    221653: 30042,
    221749: 30128,
    222315: 30051,
    221986: 30125,
    222168: 30131,
    221744: 30118,
}
_CAREVUE_WORDS = {
    "A response": "A response",
    "No Response-ETT": "1.0 ET/Trach",
    "CMV/ASSIST": "Assist Control",
    "Face tent ": "Face Tent",
    "AF (Atrial Fibrillation)": "Atrial Fib",
    "SR (Sinus Rhythm)": "Normal Sinus",
}
_CAREVUE_RATES = {"mcg/kg/min": "mcgkgmin", "units/hour": "Uhr"}
# A bedside procedure's item and words at its start, and then at its end.
_CAREVUE_NOTES = {
    225792: [(720, "Assist Control"), (640, "Extubated")],
    225794: [(467, "Bipap Mask"), (467, "Nasal Cannula")],
    227194: [(640, "Extubated")],
    225802: [(152, "CVVH")],
    225441: [(582, "Hemodialysis st")],
    225466: [(640, "Cardiac Arrest")],
    225469: [(640, "OR Received")],
}
_NEWER_ITEMS = {229314, 229617, 229630, 229233, 52075, 51704, 51755, 51675}
_UNITS = ("CVICU", "CCU", "MICU", "TSICU")
_PLANNED = ("ELECTIVE", "SURGICAL SAME DAY ADMISSION")
_ICD9 = {
    "N183": "5853",
    "N186": "5856",
    "N179": "5849",
    "I2510": "41401",
    "I214": "41071",
    "I469": "4275",
    "I4891": "42731",
    "I5021": "42821",
    "I639": "43491",
    "E119": "25000",
    "A419": "0389",
    "J189": "486",
    "C50": "1749",
    "C78": "1977",
    "C91": "2041",
    "B20": "042",
    "021209W": "3613",
}


def twin_rows(rows, system):
    """One patient's rows of MIMIC-IV, as that system of MIMIC-III would have held them."""
    twin, arrivals = defaultdict(list), {r["stay_id"]: r["intime"] for r in rows["icustays"]}

    def add(table, row, **cells):
        keys = {"subject_id": "subject_id", "hadm_id": "hadm_id", "icustay_id": "stay_id"}
        own = {key: row[old] and row[old] + SYSTEMS[system] for key, old in keys.items()}
        twin[table].append(row | own | cells)

    for table, listed in list(rows.items()):
        for row in listed:
            item = row.get("itemid", 0)
            if item in _NEWER_ITEMS or (52100 < item < 60000):
                raise NoTwin
            if table in _ICU_TABLES and system == "carevue":
                for name, cells in _in_carevue(table, row, arrivals[row["stay_id"]]):
                    add(name, row, **cells)
            else:
                add(_ICU_TABLES.get(table, table), row, **_changed(table, row, rows, system))
    for stay in rows["icustays"]:
        # MIMIC-IV takes silence for none. Here some entry has to show that records were kept.
        add("chartevents", stay, itemid=212, value="Normal Sinus", charttime=stay["intime"])
        add("prescriptions", stay, drug="Senna", startdate=stay["intime"] - timedelta(days=1))
        if rows["procedures_icd"]:
            add("chartevents", stay, itemid=640, value="OR Received", charttime=stay["intime"])
    return twin


_ICU_TABLES = {
    "chartevents": "chartevents",
    "outputevents": "outputevents",
    "inputevents": "inputevents_mv",
    "procedureevents": "procedureevents_mv",
}


def _known(names, key):
    if key not in names:
        raise NoTwin
    return names[key]


def _unit(name):
    return _known(
        {f"{each})": each.replace("CVICU", "CSRU") for each in _UNITS}, name.split("(")[-1]
    )


def _changed(table, row, rows, system):
    match table:
        case "patients":
            return {"dob": datetime(row["anchor_year"] - row["anchor_age"], 1, 1)}
        case "admissions":
            kind = "ELECTIVE" if row["admission_type"] in _PLANNED else "EMERGENCY"
            return {"ethnicity": row["race"], "admission_type": kind}
        case "icustays":
            return {"first_careunit": _unit(row["first_careunit"]), "dbsource": system}
        case "transfers":
            return {"curr_careunit": _unit(row["careunit"]), "eventtype": "transfer"}
        case "diagnoses_icd" | "procedures_icd":
            code = row["icd_code"] if row["icd_version"] == 9 else _known(_ICD9, row["icd_code"])
            if table == "procedures_icd" and not _is_bypass_on_arrival(row, rows):
                raise NoTwin
            return {"icd9_code": code}
        case "labevents":
            if row.get("storetime"):
                raise NoTwin
            if row["itemid"] == 52033:
                return {"itemid": 50800, "value": row["value"].rstrip(".")}
            return {"value": row.get("comments") or row["value"]}
        case "prescriptions":
            start, stop = row["starttime"], row["stoptime"]
            if stop and stop < start:
                raise NoTwin
            return {"startdate": start.date(), "enddate": stop and stop.date()}
    return {}


def _is_bypass_on_arrival(row, rows):
    first, *others = rows["icustays"]
    return not others and "CVICU" in first["first_careunit"] and row["chartdate"] == ARRIVAL.date()


def _hours(start, end, step):
    count = math.ceil((end - start) / timedelta(hours=step))
    return [start + timedelta(hours=step * number) for number in range(count)]


def _in_carevue(table, row, arrival):
    if table == "procedureevents":
        notes, start, end = _known(_CAREVUE_NOTES, row["itemid"]), row["starttime"], row["endtime"]
        for (item, words), times in zip(notes, (_hours(start, end, 1), [end]), strict=False):
            for time in times:
                yield "chartevents", {"itemid": item, "value": words, "charttime": time}
        return
    item = {"itemid": _known(_CAREVUE_IDS, row["itemid"])}
    if table == "chartevents" and isinstance(row["value"], str):
        yield table, item | {"value": _known(_CAREVUE_WORDS, row["value"])}
    elif table == "outputevents" and item["itemid"] == 40085:
        yield table, item | {"value": None}
    elif table != "inputevents":
        yield table, item
    elif "rate" in row:
        rate = item | {"amount": None, "rateuom": _known(_CAREVUE_RATES, row["rateuom"])}
        for time in _hours(row["starttime"], row["endtime"], 1):
            yield "inputevents_cv", rate | {"charttime": time}
        yield "inputevents_cv", rate | {"charttime": row["endtime"], "stopped": "Stopped"}
    else:
        if row["starttime"] < arrival or row["amountuom"] != "ml":
            raise NoTwin
        hours = _hours(row["starttime"], row["endtime"], 1)
        for time in hours:
            ended = min(time + timedelta(hours=1), row["endtime"])
            yield (
                "inputevents_cv",
                item | {"charttime": ended, "amount": row["amount"] / len(hours)},
            )
