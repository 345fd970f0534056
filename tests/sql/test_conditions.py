from support.cases import expect
from support.charts import eicu_stay, mimic_stay

RHYTHM, ARREST = 220048, 225466
SYSTEMS = "Organ Systems/"

stay = mimic_stay(hours=216, died=216).diagnoses("I469", "I4891", "I5021", "I639", "I214")
stay.chart(RHYTHM, "SR (Sinus Rhythm)")
acute = ["cardiac_arrest", "atrial_fibrillation", "heart_failure", "cerebrovascular_disease", "acs"]
test_what_can_arise_during_a_stay_is_not_known_from_its_discharge_codes = expect(
    stay.gives(**dict.fromkeys(acute, 0), charlson=0),
    stay.gives(published=True, **dict.fromkeys(acute, 1), charlson=3),
)

test_long_standing_disease_and_the_principal_diagnosis_are_known_on_arrival = expect(
    mimic_stay()
    .diagnoses("E119", "N183", "J449", "I5022", "I482", "I129")
    .gives(diabetes=1, ckd=1, copd=1, heart_failure=1, atrial_fibrillation=1, hypertension=1),
    mimic_stay().diagnoses("I214", principal=True).gives(acs=1, myocardial_infarction=1),
)

stay = mimic_stay()
stay.other_admission(days=-60).diagnoses("I4891", "I214")
stay.other_admission(days=60).diagnoses("E119", principal=True)
test_earlier_admissions_are_known_and_later_ones_are_not = expect(
    stay.gives(atrial_fibrillation=1, myocardial_infarction=1, acs=0, diabetes=0),
    stay.gives(published=True, atrial_fibrillation=0, diabetes=0),
)

stay = mimic_stay().chart(RHYTHM, "AF (Atrial Fibrillation)", hour=8).procedure(ARREST, 20)
test_timed_evidence_counts_from_its_time = expect(
    stay.gives(window=6, atrial_fibrillation=0, cardiac_arrest=0),
    stay.gives(window=12, atrial_fibrillation=1, cardiac_arrest=0),
    stay.gives(cardiac_arrest=1),
)

test_a_code_means_something_only_in_its_own_version = expect(
    mimic_stay().diagnoses("V451", version=9).gives(chronic_dialysis=1),
    mimic_stay().diagnoses("V451", version=10).gives(chronic_dialysis=0),
    mimic_stay().diagnoses("N189", "N183", "N184").gives(ckd_stage_coded=4),
)

test_charlson_age_points = expect(
    *(
        mimic_stay(age).gives(charlson=points)
        for age, points in {49: 0, 50: 1, 59: 1, 60: 2, 69: 2, 70: 3, 79: 3, 80: 4}.items()
    )
)

test_charlson_weights = expect(
    *(
        mimic_stay().diagnoses(*codes.split()).gives(published=True, charlson=points)
        for codes, points in {
            **dict.fromkeys(["412", "I500", "4409", "I64", "F03", "J45", "M05", "K25", "K74"], 1),
            **dict.fromkeys(["G81", "585", "C50", "1749", "E1122"], 2),
            "E1010": 1,
            "E1010 E1022": 2,
            "K74 K766": 3,
            "C50 C78": 6,
            "B20": 6,
            "C4A0": 0,
            "1731": 0,
        }.items()
    )
)

test_one_field_holds_codes_of_both_versions = expect(
    eicu_stay()
    .problem("renal|x", "038.9, 585.6, N18.6")
    .gives(ckd=1, ckd_stage_coded=5, charlson=2),
    eicu_stay().problem("toxicology|x", "E980.2").gives(diabetes=0),
    eicu_stay().problem("endocrine|x", "E11.9").gives(diabetes=1),
    eicu_stay()
    .problem("cardiovascular|atrial flutter", "427.32, I48.1")
    .gives(atrial_fibrillation=0),
)

late = eicu_stay().problem("other").problem("cardiovascular|cardiac arrest|cardiac arrest", hour=30)
test_eicu_strings_are_matched_by_whole_levels_and_by_time = expect(
    eicu_stay().problem("endocrine|glucose metabolism|diabetes mellitus").gives(diabetes=1),
    eicu_stay().problem("pulmonary|vasculature|pulmonary hypertension").gives(hypertension=0),
    eicu_stay(diagnosis="Arrest, respiratory (without cardiac arrest)")
    .problem("other")
    .gives(cardiac_arrest=0),
    late.gives(cardiac_arrest=0),
    late.gives(published=True, cardiac_arrest=1),
)

test_past_history = expect(
    eicu_stay()
    .history(SYSTEMS + "Pulmonary/COPD/COPD  - moderate")
    .history(SYSTEMS + "Neurologic/Strokes/stroke - remote")
    .history(SYSTEMS + "Renal  (R)/Chronic Stone Disease/chronic kidney stones")
    .gives(copd=1, cerebrovascular_disease=1, ckd=0, charlson=2, charlson_missing=0),
    eicu_stay().history("Past History Obtain Options/No Health Problems").gives(diabetes=0),
    eicu_stay()
    .history("Past History Obtain Options/Not Performed")
    .gives(diabetes=None, charlson_missing=17),
)

test_an_arrest_is_of_this_admission_and_a_history_of_one_is_another_column = expect(
    mimic_stay().diagnoses("Z8674").gives(cardiac_arrest=0, cardiac_arrest_history=1),
    mimic_stay().diagnoses("V1253", version=9).gives(cardiac_arrest=0, cardiac_arrest_history=1),
    mimic_stay()
    .diagnoses("I469", principal=True)
    .gives(cardiac_arrest=1, cardiac_arrest_history=0),
    eicu_stay(diagnosis="Cardiac arrest (with or without respiratory arrest)")
    .problem("other")
    .gives(cardiac_arrest=1, cardiac_arrest_history=None),
)

test_acs_is_of_the_coronary_arteries_or_their_grafts = expect(
    *(
        mimic_stay().diagnoses(code, principal=True).gives(acs=acs)
        for code, acs in {"I21A1": 0, "I25710": 1, "I25718": 0, "41071": 1, "41072": 0}.items()
    )
)
