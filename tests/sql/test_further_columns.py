"""First values, the differential, indices, APS III, MELD, SIRS, drug classes and later outcomes."""

from math import log

from support.cases import expect
from support.charts import MICU, eicu_stay, mimic_stay

HEART_RATE, SYSTOLIC, MEAN_PRESSURE, RESPIRATION, CELSIUS = 220045, 220050, 220052, 220210, 223762
WBC, CREATININE, BUN, BILIRUBIN, INR, SODIUM = 51301, 50912, 51006, 50885, 51237, 50983
POLYS, BANDS, LYMPHS, NEUTROPHILS, PACO2, PH = 51256, 51144, 51244, 52075, 50818, 50820
INVASIVE, FOLEY, PROPOFOL = 225792, 226559, 222168

stay = mimic_stay().chart(HEART_RATE, 120, hour=1).chart(HEART_RATE, 80, hour=3).chart(SYSTOLIC, 80)
stay.lab(BUN, 40, hour=-2, reported=8).lab(BUN, 30, hour=2).lab(CREATININE, 2)
test_first_values_and_the_indices_made_from_them = expect(
    stay.gives(heart_rate_first=120, shock_index=1.5, bun_first=40, bun_creatinine_ratio=20),
    stay.gives(window=6, bun_first=30, lactate_albumin_ratio=None),
    mimic_stay().lab(51000, 150).lab(50931, 100).gives(tyg_index=log(7500)),
)

counted = mimic_stay().lab(WBC, 20).lab(POLYS, 70).lab(BANDS, 10, reported=8).lab(LYMPHS, 5)
test_the_differential_is_a_count_in_both_databases = expect(
    counted.gives(neutrophils_min=16, neutrophils_max=16, neutrophil_lymphocyte_ratio=16),
    counted.gives(window=6, neutrophils_max=14),
    counted.gives(published=True, neutrophils_max=14),
    mimic_stay().lab(WBC, 20).lab(POLYS, 70).lab(NEUTROPHILS, 14.2).gives(neutrophils_min=14.2),
    mimic_stay().lab(WBC, 20).lab(POLYS, 70, hour=2).gives(neutrophils_max=None),
    eicu_stay()
    .lab("WBC x 1000", 10)
    .lab("-polys", 80)
    .lab("-lymphs", 0)
    .gives(neutrophils_first=8, lymphocytes_first=0, neutrophil_lymphocyte_ratio=None),
)


def differential(polys, lymphs, unit):
    stay = eicu_stay().lab("WBC x 1000", 10)
    for name, value in {"-polys": polys, "-lymphs": lymphs, "-monos": 0.5, "-bands": 1}.items():
        stay.lab(name, value, labmeasurenameinterface=unit)
    return stay


AS_COUNTS = {"neutrophils_min": 8, "lymphocytes_min": 0.8, "monocytes_min": 0.5, "bands_max": None}
test_counts_that_eicu_files_as_percentages_stay_counts = expect(
    differential(8, 0.8, "TH/uL").gives(**AS_COUNTS),
    differential(8, 0.8, "10*3/uL").gives(**AS_COUNTS),
    differential(8, 0.8, None).gives(**AS_COUNTS),
    differential(8, 20, "%").gives(neutrophils_min=0.9, lymphocytes_min=2, bands_max=1),
    differential(8, 80, None).gives(neutrophils_min=0.9, lymphocytes_min=8),
)

test_units_and_scales_on_eicu = expect(
    eicu_stay().lab("CRP", 12, labmeasurenameinterface="mg/dL").gives(crp_max=120),
    eicu_stay().lab("CRP", 802, text="80.2", labmeasurenameinterface="mg/L").gives(crp_max=80.2),
    eicu_stay().nurse("Sedation Scale", "RASS").nurse("Sedation Score", -3).gives(rass_min=-3),
    eicu_stay().nurse("Sedation Scale", "SAS").nurse("Sedation Score", 3).gives(rass_min=None),
    eicu_stay()
    .ventilator("PEEP", 8)
    .ventilator("Tidal Volume (set)", 500)
    .ventilator("Exhaled TV (patient)", 430, hour=8)
    .gives(peep_max=8, tidal_volume_max=430),
)

test_a_drug_class_counts_only_what_reaches_the_blood = expect(
    mimic_stay().order("Heparin Flush (10 units/ml)").gives(heparin=0),
    mimic_stay().order("Enoxaparin Sodium", route="SC").gives(heparin=1),
    mimic_stay().order("Hydrocortisone", route="PR").gives(corticosteroid=0),
    mimic_stay().order("Lidocaine-Prilocaine").order("ARIPiprazole").gives(acei_arb=0, ppi=0),
    mimic_stay().order("Lisinopril").order("Omeprazole").gives(acei_arb=1, ppi=1),
    mimic_stay().drip(PROPOFOL, 30).gives(sedative_infusion=1, sedative=0, vasopressor=0),
    eicu_stay().order(hicl=3976).order("CEPHULAC").gives(antibiotic=1),
    eicu_stay().order("CEPHULAC").gives(antibiotic=0),
)


def gas(stay, po2, fio2, paco2, ph):
    specimen = stay.gas(po2, fio2).rows["labevents"][-1]["specimen_id"]
    return stay.lab(PACO2, paco2, 2, specimen_id=specimen).lab(PH, ph, 2, specimen_id=specimen)


sick = mimic_stay(unit=MICU).chart(HEART_RATE, 45).chart(HEART_RATE, 106, hour=2)
sick.chart(MEAN_PRESSURE, 55).chart(RESPIRATION, 10).procedure(INVASIVE, 0, 30).gcs(1, 1, 4)
sick.lab(CREATININE, 1.6).output(FOLEY, 150, 8).output(FOLEY, 150, 20).lab(BUN, 90, hour=-3)
test_aps_iii = expect(
    # The gradient is 713 * 0.6 - 55 - 70 = 303.
    gas(sick, 70, 60, 55, 7.25).gives(
        apsiii_hr_score=1,
        apsiii_mbp_score=15,
        apsiii_resp_rate_score=0,
        apsiii_creatinine_score=10,
        apsiii_uo_score=15,
        apsiii_bun_score=None,
        apsiii_pao2_aado2_score=9,
        apsiii_acidbase_score=2,
        apsiii_gcs_score=33,
        apsiii=85,
        apsiii_missing=8,
    ),
    sick.gives(published=True, apsiii_bun_score=12),
    gas(mimic_stay(), 65, 60, 25, 7.52).gives(apsiii_pao2_aado2_score=5, apsiii_acidbase_score=3),
    mimic_stay().chart(RESPIRATION, 10).gives(apsiii_resp_rate_score=8),
)

liver = mimic_stay().lab(CREATININE, 2).lab(BILIRUBIN, 3).lab(INR, 1.5).lab(SODIUM, 130)
test_meld_and_sirs = expect(
    liver.gives(meld=22, meld_na=26.158, meld_missing=0),
    mimic_stay().lab(SODIUM, 120).lab(CREATININE, 0.5).gives(meld=6, meld_na=6, meld_missing=2),
    mimic_stay().lab(CREATININE, 1).procedure(225802, 2, 9).gives(meld=20),
    mimic_stay().lab(CREATININE, 9).lab(BILIRUBIN, 40).lab(INR, 6).gives(meld=40),
    mimic_stay()
    .chart(CELSIUS, 38)
    .chart(HEART_RATE, 90)
    .lab(WBC, 12)
    .gives(sirs=0, sirs_missing=1),
    gas(
        mimic_stay().chart(CELSIUS, 35.9).chart(HEART_RATE, 91).lab(BANDS, 11), 90, 21, 31, 7.4
    ).gives(sirs=4),
)

scored = eicu_stay().add(
    "apachepatientresult", apacheversion="IVa", apachescore=61, predictedhospitalmortality="8.2E-3"
)
unscored = eicu_stay().add(
    "apachepatientresult", apacheversion="IVa", apachescore=-1, predictedhospitalmortality="-1"
)
test_apache_iv_is_known_after_24_hours = expect(
    scored.gives(apache_iv=61, apache_iv_prob=0.0082),
    scored.gives(window=12, apache_iv=None, apache_iv_prob=None),
    unscored.gives(apache_iv=None, apache_iv_prob=None),
)

test_survival_ends_at_death_or_with_follow_up = expect(
    mimic_stay(died=60).gives(survival_days=2.5, died=1, hospital_days=2.5),
    mimic_stay().died_at_home(100).gives(survival_days=100, died=1, hospital_days=10),
    mimic_stay().gives(survival_days=375, died=0),
    eicu_stay(hospitaldischargestatus="Expired").gives(
        survival_days=None, died=None, hospital_days=10
    ),
)

returned, moved, stepped_down, back = mimic_stay(), eicu_stay(), eicu_stay(), eicu_stay()
again = returned.next_stay(hour=100)
moved.next_stay(hour=48)
stepped_down.next_stay(hour=48, unitstaytype="stepdown/other")
back.next_stay(hour=48, unitstaytype="stepdown/other").next_stay(hour=48, unitstaytype="readmit")
test_readmission_is_a_return_to_intensive_care = expect(
    returned.gives(icu_readmission=1),
    again.gives(icu_readmission=0),
    moved.gives(icu_readmission=0),
    stepped_down.gives(icu_readmission=0),
    back.gives(icu_readmission=1),
    mimic_stay(died=48).gives(icu_readmission=None),
)
