"""Every band of every score, on both sides of each edge, against the published tables."""

from support.cases import expect
from support.charts import MICU, eicu_stay, mimic_stay

INVASIVE, FOLEY = 225792, 226559


def charted(item):
    return lambda value: mimic_stay().chart(item, value)


def measured(item):
    return lambda value: mimic_stay().lab(item, value)


def dripped(item):
    return lambda value: mimic_stay().drip(item, value)


def gcs(total):
    motor = min(6, total - 2)
    verbal = min(5, total - motor - 1)
    return mimic_stay(unit=MICU).gcs(total - motor - verbal, verbal, motor)


def urine(ml):
    return mimic_stay().output(FOLEY, ml)


def unsupported(ratio):
    return mimic_stay().gas(ratio / 2, 50)


def supported(ratio):
    return unsupported(ratio).procedure(INVASIVE, 0, 10)


def waited(minutes):
    return mimic_stay(before=minutes / 60)


def bands(column, stay_with, table):
    """`table` is "value:points" pairs."""
    pairs = (pair.split(":") for pair in table.split())
    values = (
        (float(value) if "." in value else int(value), int(points)) for value, points in pairs
    )
    return expect(*(stay_with(value).gives(**{column: points}) for value, points in values))


heart_rate, systolic, mean_pressure = charted(220045), charted(220050), charted(220052)
breaths, temperature, bilirubin = charted(220210), charted(223762), measured(50885)

test_sofa_lungs_on_support = bands(
    "sofa_respiration", supported, "99.9:4 100:3 199.9:3 200:2 250:2 299.9:2 300:1 399.9:1 400:0"
)
test_sofa_lungs_without_support = bands(
    "sofa_respiration", unsupported, "99:2 199:2 299.9:2 300:1 399.9:1 400:0"
)
test_sofa_platelets = bands(
    "sofa_coagulation", measured(51265), "19.9:4 20:3 49.9:3 50:2 99.9:2 100:1 149.9:1 150:0"
)
test_sofa_liver = bands("sofa_liver", bilirubin, "1.19:0 1.2:1 1.99:1 2:2 5.99:2 6:3 11.99:3 12:4")
test_sofa_pressure = bands("sofa_cardiovascular", mean_pressure, "69.9:1 70:0")
test_sofa_dopamine = bands("sofa_cardiovascular", dripped(221662), "1:2 5:2 5.01:3 15:3 15.01:4")
test_sofa_dobutamine = bands("sofa_cardiovascular", dripped(221653), "1:2 20:2")
test_sofa_norepinephrine = bands("sofa_cardiovascular", dripped(221906), "0.01:3 0.1:3 0.101:4")
test_sofa_epinephrine = bands("sofa_cardiovascular", dripped(221289), "0.01:3 0.1:3 0.101:4")
test_sofa_brain = bands("sofa_cns", gcs, "3:4 5:4 6:3 9:3 10:2 12:2 13:1 14:1 15:0")
test_sofa_creatinine = bands(
    "sofa_renal", measured(50912), "1.19:0 1.2:1 1.99:1 2:2 3.49:2 3.5:3 4.99:3 5:4"
)
test_sofa_urine = bands("sofa_renal", urine, "199.9:4 200:3 499.9:3 500:0")

test_saps_age = bands(
    "sapsii_age_score", mimic_stay, "39:0 40:7 59:7 60:12 69:12 70:15 74:15 75:16 79:16 80:18"
)
test_saps_heart_rate = bands(
    "sapsii_hr_score", heart_rate, "39.9:11 40:2 69.9:2 70:0 119.9:0 120:4 159.9:4 160:7"
)
test_saps_pressure = bands(
    "sapsii_sysbp_score", systolic, "69.9:13 70:5 99.9:5 100:0 199.9:0 200:2"
)
test_saps_temperature = bands("sapsii_temp_score", temperature, "38.99:0 39:3")
test_saps_lungs = bands("sapsii_pao2fio2_score", supported, "99.9:11 100:9 199.9:9 200:6 500:6")
test_saps_lungs_without_support = bands("sapsii_pao2fio2_score", unsupported, "90:0")
test_saps_urine = bands("sapsii_uo_score", urine, "499.9:11 500:4 999.9:4 1000:0")
test_saps_urea = bands("sapsii_bun_score", measured(51006), "27.9:0 28:6 83.5:6 83.9:6 84:10")
test_saps_white_cells = bands("sapsii_wbc_score", measured(51301), "0.99:12 1:0 19.9:0 20:3")
test_saps_potassium = bands("sapsii_potassium_score", measured(50971), "2.99:3 3:0 4.99:0 5:3")
test_saps_sodium = bands("sapsii_sodium_score", measured(50983), "124.9:5 125:0 144.9:0 145:1")
test_saps_bicarbonate = bands(
    "sapsii_bicarbonate_score", measured(50882), "14:6 14.9:6 15:3 19.9:3 20:0"
)
test_saps_bilirubin = bands("sapsii_bilirubin_score", bilirubin, "3.99:0 4:4 5.99:4 6:9")
test_saps_gcs = bands("sapsii_gcs_score", gcs, "5:26 6:13 8:13 9:7 10:7 11:5 13:5 14:0")

test_oasis_wait = bands(
    "oasis_preiculos_score",
    waited,
    "-30:5 10.1:5 10.2:3 296.9:3 297:0 1439.9:0 1440:2 2880:2 18707.9:2 18708:1",
)
test_oasis_age = bands("oasis_age_score", mimic_stay, "23:0 24:3 53:3 54:6 77:6 78:9 89:9 90:7")
test_oasis_gcs = bands("oasis_gcs_score", gcs, "7:10 8:4 13:4 14:3 15:0")
test_oasis_heart_rate = bands(
    "oasis_heart_rate_score", heart_rate, "32.9:4 33:0 88.9:0 89:1 106.9:1 107:3 125:3 125.1:6"
)
test_oasis_pressure = bands(
    "oasis_mbp_score",
    mean_pressure,
    "20.64:4 20.65:3 50.9:3 51:2 61.32:2 61.33:0 143.44:0 143.45:3",
)
test_oasis_breaths = bands(
    "oasis_resp_rate_score", breaths, "5.9:10 6:1 12.9:1 13:0 22:0 22.1:1 30:1 30.1:6 44:6 44.1:9"
)
test_oasis_temperature = bands(
    "oasis_temp_score",
    temperature,
    "33.21:3 33.22:4 35.93:4 35.94:2 36.39:2 36.4:0 36.88:0 36.89:2 39.88:2 39.89:6",
)
test_oasis_urine = bands(
    "oasis_urineoutput_score",
    urine,
    "671.08:10 671.09:5 1426.9:5 1427:1 2544.14:1 2544.15:0 6896.8:0 6896.9:8",
)
test_oasis_ventilation = expect(
    supported(300).gives(oasis_mechvent_score=9), unsupported(300).gives(oasis_mechvent_score=0)
)

test_the_worst_reading_counts_wherever_it_lies = expect(
    temperature(36.5).chart(223762, 39.5, hour=2).gives(sapsii_temp_score=3),
    temperature(33).chart(223762, 35, 2).chart(223762, 37, 3).gives(oasis_temp_score=4),
    heart_rate(35).chart(220045, 170, hour=2).gives(sapsii_hr_score=11, oasis_heart_rate_score=6),
)

test_support_is_judged_at_each_gas = expect(
    unsupported(90)
    .procedure(INVASIVE, 3, 10)
    .gives(sofa_respiration=2, sapsii_pao2fio2_score=None),
    unsupported(90).procedure(225794, 1, 3).gives(sofa_respiration=4, sapsii_pao2fio2_score=11),
)

healthy = {"sofa_renal": 0, "sapsii_uo_score": 0, "oasis_urineoutput_score": 1}
test_urine_is_scaled_to_the_hours_observed = expect(
    urine(360).gives(window=6, urine_output=360, **healthy),
    mimic_stay(hours=8).output(FOLEY, 480).gives(**healthy),
    mimic_stay(hours=0.5).output(FOLEY, 5, hour=0.2).gives(urine_output=5, sofa_renal=None),
)

test_saps_chronic_disease_counts_only_the_highest = expect(
    *(
        mimic_stay().diagnoses(*codes.split()).gives(sapsii_comorbidity_score=points)
        for codes, points in {"C50": 0, "C78": 9, "C78 C91": 10, "C91 B20": 17}.items()
    )
)

OPERATIVE = "All Diagnosis|Operative|Diagnosis|Cardiovascular|Aneurysm"
planned = eicu_stay().form(OPERATIVE).form("Elective|Yes", hour=8)
test_the_kind_of_admission = expect(
    *(
        stay.gives(sapsii_admissiontype_score=saps, oasis_electivesurgery_score=oasis)
        for stay, saps, oasis in [
            (mimic_stay(kind="SURGICAL SAME DAY ADMISSION").service("CSURG"), 0, 0),
            (mimic_stay().service("CMED", -5).service("CSURG"), 8, 6),
            (mimic_stay(kind="ELECTIVE").service("MED").service("SURG", hour=30), 6, 6),
            (mimic_stay(before=600).service("SURG", -600).service("MED", -400), 6, 6),
            (planned, 0, 0),
        ]
    ),
    planned.gives(window=6, admission_type="unscheduled surgical"),
)

# SAPS-II 29 is age 12, medical 6 and a slow heart 11. OASIS 30 is age 6, a short wait 5,
# a slow heart 4, fast breathing 9 and no elective surgery 6.
stay = mimic_stay(65, before=0).chart(220045, 30).chart(220210, 50)
sick = supported(150).lab(51265, 40).lab(50885, 2.5).drip(221906, 0.3).gcs(3, 4, 6).lab(50912, 6)
test_totals_risks_and_missing_components = expect(
    stay.gives(sapsii=29, sapsii_prob=0.0967, sapsii_missing=10),
    stay.gives(oasis=30, oasis_prob=0.0871, oasis_missing=4),
    sick.gives(sofa=3 + 3 + 2 + 4 + 1 + 4, sofa_missing=0),
)
