"""Made-up patients, written as a clinician would note them, in the raw tables of each database.

Times are hours from ICU admission.
"""

import itertools
from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

ids = itertools.count(1000)
ARRIVAL = datetime(2150, 6, 10, 12)
MICU = "Medical Intensive Care Unit (MICU)"
CVICU = "Cardiac Vascular Intensive Care Unit (CVICU)"


@dataclass
class Expectation:
    stay: "Stay"
    cohort: str
    window: str
    options: tuple
    values: dict | None
    """None if the stay must not be in the cohort."""
    not_in: tuple = ()

    def but_not_in(self, *systems):
        """For a case whose answer in a system of MIMIC-III is rightly another. By default, both."""
        return replace(self, not_in=systems or ("carevue", "metavision"))


class Stay:
    def __init__(self):
        self.id = next(ids)
        self.rows = defaultdict(list)

    def gives(self, *, cohort="all-stays", window=24, published=False, settings=(), **values):
        name = window if window == "stay" else f"{window}h"
        return Expectation(self, cohort, name, (published, tuple(dict(settings).items())), values)

    def is_not_in(self, cohort, *, published=False, settings=()):
        return Expectation(self, cohort, "24h", (published, tuple(dict(settings).items())), None)


class MimicStay(Stay):
    database = "mimic-iv"

    def __init__(self, subject, admission, arrival):
        super().__init__()
        self.subject, self.admission, self.arrival = subject, admission, arrival

    def at(self, hour):
        return None if hour is None else self.arrival + timedelta(seconds=round(3600 * hour))

    def add(self, table, **cells):
        keys = {"subject_id": self.subject, "hadm_id": self.admission, "stay_id": self.id}
        self.rows[table].append(keys | cells)
        return self

    def chart(self, item, value, hour=1, number=None):
        number = number if isinstance(value, str) else value
        return self.add(
            "chartevents", itemid=item, value=value, valuenum=number, charttime=self.at(hour)
        )

    def gcs(self, eyes=None, verbal=None, motor=None, hour=1):
        for item, points in ((220739, eyes), (223900, verbal), (223901, motor)):
            if points == "tube":
                self.chart(item, "No Response-ETT", hour, number=1)
            elif points:
                self.chart(item, "A response", hour, number=points)
        return self

    def lab(self, item, value, hour=1, reported=None, **cells):
        times = {"charttime": self.at(hour), "storetime": self.at(reported)}
        cells = {"hadm_id": None, "value": "___", "specimen_id": next(ids)} | times | cells
        return self.add("labevents", itemid=item, valuenum=value, **cells)

    def gas(self, po2, fio2=None, hour=2, kind="ART."):
        specimen = next(ids)
        self.lab(52033, None, hour, specimen_id=specimen).rows["labevents"][-1]["value"] = kind
        self.lab(50821, po2, hour, specimen_id=specimen)
        return self.lab(50816, fio2, hour, specimen_id=specimen) if fio2 else self

    def infusion(self, item, ml, from_hour, to_hour=None, unit="ml"):
        end = self.at(from_hour + 1 / 60 if to_hour is None else to_hour)
        return self.add(
            "inputevents",
            itemid=item,
            amount=ml,
            amountuom=unit,
            starttime=self.at(from_hour),
            endtime=end,
        )

    def drip(self, item, rate, from_hour=1, to_hour=3, unit="mcg/kg/min", weight=80):
        self.infusion(item, 8, from_hour, to_hour, "mg")
        self.rows["inputevents"][-1] |= {"rate": rate, "rateuom": unit, "patientweight": weight}
        return self

    def output(self, item, ml, hour=1):
        return self.add("outputevents", itemid=item, value=ml, charttime=self.at(hour))

    def procedure(self, item, from_hour, to_hour=None):
        end = self.at(from_hour + 1 / 60 if to_hour is None else to_hour)
        return self.add("procedureevents", itemid=item, starttime=self.at(from_hour), endtime=end)

    def diagnoses(self, *codes, principal=False, version=None):
        for position, code in enumerate(codes, start=1 if principal else 2):
            icd = version or (9 if code[0].isdigit() else 10)
            self.add("diagnoses_icd", icd_code=code, icd_version=icd, seq_num=position)
        return self

    def operation(self, *codes, day=0):
        for code in codes:
            version, date = 10 if len(code) == 7 else 9, self.at(24 * day).date()
            self.add(
                "procedures_icd", icd_code=code, icd_version=version, chartdate=date, seq_num=1
            )
        return self

    def order(self, drug, hour=1, stop=None, route="IV"):
        times = {"starttime": self.at(hour), "stoptime": self.at(stop)}
        return self.add("prescriptions", drug=drug, route=route, **times)

    def culture(self, hour=0, specimen="BLOOD CULTURE", timed=True):
        times = {"chartdate": self.at(hour).date(), "charttime": self.at(hour if timed else None)}
        return self.add("microbiologyevents", spec_type_desc=specimen, hadm_id=None, **times)

    def service(self, name, hour=-1):
        return self.add("services", curr_service=name, transfertime=self.at(hour))

    def moved(self, unit, hour):
        return self.add("transfers", careunit=unit, intime=self.at(hour))

    def died_at_home(self, day):
        self.rows["patients"][0]["dod"] = self.at(24 * day).date()
        return self

    def icu(self, hours, unit):
        return self.add("icustays", intime=self.at(0), outtime=self.at(hours), first_careunit=unit)

    def admitted(self, before, discharged, died, kind):
        return self.add(
            "admissions",
            admittime=self.at(-before),
            dischtime=self.at(discharged or died or 240),
            deathtime=self.at(died),
            hospital_expire_flag=int(died is not None),
            admission_type=kind,
            race="WHITE",
        )

    def next_stay(self, hour, hours=48, unit=CVICU):
        """Another ICU stay of the same admission."""
        other = MimicStay(self.subject, self.admission, self.at(hour))
        other.rows = self.rows
        return other.icu(hours, unit)

    def other_admission(self, days, before=6):
        other = MimicStay(self.subject, next(ids), self.at(24 * days))
        other.rows = self.rows
        return other.admitted(before, 120, None, "URGENT").icu(48, CVICU)


def mimic_stay(
    age=45,
    *,
    sex="M",
    hours=48,
    before=6,
    discharged=None,
    died=None,
    unit=CVICU,
    kind="URGENT",
    arrival=ARRIVAL,
):
    stay = MimicStay(next(ids), next(ids), arrival)
    stay.add(
        "patients", gender=sex, anchor_age=age, anchor_year=2150, anchor_year_group="2011 - 2013"
    )
    return stay.admitted(before, discharged, died, kind).icu(hours, unit)


class EicuStay(Stay):
    database = "eicu"

    @property
    def patient(self):
        return next(row for row in self.rows["patient"] if row["patientunitstayid"] == self.id)

    def add(self, table, **cells):
        self.rows[table].append({"patientunitstayid": self.id} | cells)
        return self

    def nurse(self, name, value, hour=1, label=None):
        return self.add(
            "nursecharting",
            nursingchartoffset=_minutes(hour),
            nursingchartcelltypevallabel=label or name,
            nursingchartcelltypevalname=name,
            nursingchartvalue=value,
        )

    def monitor(self, hour=1, **values):
        return self.add("vitalperiodic", observationoffset=_minutes(hour), **values)

    def lab(self, name, value, hour=1, reported=None, text=None, **cells):
        return self.add(
            "lab",
            labid=next(ids),
            labname=name,
            labresult=value,
            labresulttext=text,
            labresultoffset=_minutes(hour),
            labresultrevisedoffset=_minutes(hour if reported is None else reported),
            **cells,
        )

    def cell(self, path, ml, hour=1, **totals):
        return self.add(
            "intakeoutput",
            intakeoutputoffset=_minutes(hour),
            cellpath=f"flowsheet|Flowsheet Cell Labels|I&O|{path}",
            cellvaluenumeric=ml,
            **totals,
        )

    def drip(self, name, rate, hour=1):
        return self.add("infusiondrug", drugname=name, drugrate=rate, infusionoffset=_minutes(hour))

    def order(self, name=None, hour=1, ordered=None, hicl=None, cancelled="No", stop=0):
        return self.add(
            "medication",
            drugname=name,
            drughiclseqno=hicl,
            drugstartoffset=_minutes(hour),
            drugorderoffset=_minutes(hour if ordered is None else ordered),
            drugstopoffset=_minutes(stop),
            drugordercancelled=cancelled,
        )

    def problem(self, path, codes=None, hour=1, priority="Other"):
        return self.add(
            "diagnosis",
            diagnosisstring=path,
            icd9code=codes,
            diagnosisoffset=_minutes(hour),
            diagnosispriority=priority,
        )

    def history(self, path, hour=1):
        return self.add(
            "pasthistory",
            pasthistorypath=f"notes/Progress Notes/Past History/{path}",
            pasthistoryoffset=_minutes(hour),
            pasthistoryenteredoffset=_minutes(hour),
        )

    def treatment(self, path, hour=1):
        return self.add("treatment", treatmentstring=path, treatmentoffset=_minutes(hour))

    def form(self, path, hour=1):
        path = f"admission diagnosis|{path}"
        return self.add("admissiondx", admitdxpath=path, admitdxenteredoffset=_minutes(hour))

    def ventilator(self, label, value, hour=1):
        return self.add(
            "respiratorycharting",
            respchartoffset=_minutes(hour),
            respchartvaluelabel=label,
            respchartvalue=value,
        )

    def gcs(self, eyes, verbal, motor, hour=1):
        return (
            self.nurse("Eyes", eyes, hour).nurse("Verbal", verbal, hour).nurse("Motor", motor, hour)
        )

    def care_plan(self, value, hour=1):
        return self.add(
            "careplangeneral",
            cplgroup="Ventilation",
            cplitemvalue=value,
            cplitemoffset=_minutes(hour),
        )

    def next_stay(self, hour, hours=48, **cells):
        """Another unit stay of the same hospital stay."""
        other, first, shift = EicuStay(), self.patient, _minutes(hour)
        other.rows = self.rows
        moved = {
            "patientunitstayid": other.id,
            "unitvisitnumber": first["unitvisitnumber"] + 1,
            "unitstaytype": "transfer",
            "hospitaladmitoffset": first["hospitaladmitoffset"] - shift,
            "hospitaldischargeoffset": first["hospitaldischargeoffset"] - shift,
            "unitdischargeoffset": _minutes(hours),
        }
        return other.add("patient", **first | moved | cells)


def eicu_stay(age="45", *, hours=48, before=6, discharged=240, diagnosis=None, **cells):
    """A stay in a hospital of its own, which therefore supplies only what this stay has."""
    stay = EicuStay()
    usual = {
        "patienthealthsystemstayid": next(ids),
        "uniquepid": f"002-{stay.id}",
        "hospitalid": stay.id,
        "age": age,
        "gender": "Male",
        "unitvisitnumber": 1,
        "unitstaytype": "admit",
        "hospitaladmitoffset": -_minutes(before),
        "unitdischargeoffset": _minutes(hours),
        "hospitaldischargeoffset": _minutes(discharged),
        "hospitaldischargeyear": 2014,
        "hospitaldischargestatus": "Alive",
        "unitdischargestatus": "Alive",
        "apacheadmissiondx": diagnosis,
    }
    return stay.add("patient", **usual | cells)


def _minutes(hours):
    return round(60 * hours)
