from support.cases import expect
from support.charts import eicu_stay, mimic_stay

CABG = "CABG alone, coronary artery bypass grafting"
CAD = "cardiovascular|chest pain / ASHD|coronary artery disease"
CKD = "renal|disorder of kidney|chronic kidney disease"
CCU = "Coronary Care Unit (CCU)"
CREATININE = 50912


def after_cabg(*arguments, **options):
    return mimic_stay(*arguments, **options).operation("021209W")


def with_ckd_and_cad(*arguments, **options):
    return mimic_stay(*arguments, **options).diagnoses("N183", "I2510").lab(CREATININE, 2)


others = [mimic_stay().operation(code) for code in ("021W0JD", "0210344")]
test_only_coronary_bypass_is_cabg_except_as_published = expect(
    after_cabg().gives(cohort="cabg", at_risk=True),
    *(stay.is_not_in("cabg") for stay in others),
    *(stay.gives(cohort="cabg", published=True) for stay in others),
    mimic_stay().operation("0211").is_not_in("cabg", published=True),  # meninges, in ICD-9
)

before = mimic_stay(unit=CCU, hours=40).operation("3612", day=2)
after = before.next_stay(hour=48)
morning = mimic_stay(unit=CCU, hours=3).operation("3612")
evening = morning.next_stay(hour=8)
spanning = mimic_stay(hours=100).operation("3612", day=2)
readmitted = spanning.next_stay(hour=150)
test_the_stay_is_the_one_after_the_operation = expect(
    before.is_not_in("cabg"),
    after.gives(cohort="cabg", at_risk=True),
    before.gives(cohort="cabg", published=True),
    morning.is_not_in("cabg"),
    evening.gives(cohort="cabg"),
    spanning.gives(cohort="cabg", index_minute=60 * 60),  # with only its date, that day's end
    readmitted.is_not_in("cabg"),
)

first = after_cabg()
second = first.other_admission(days=400).operation("3611")
test_the_cabg_criteria = expect(
    first.gives(cohort="cabg"),
    second.is_not_in("cabg"),
    after_cabg(17).is_not_in("cabg"),
    after_cabg(18).gives(cohort="cabg"),
    after_cabg(hours=0).is_not_in("cabg"),
    after_cabg(hours=10, before=6, discharged=17.99).is_not_in("cabg"),
    after_cabg(hours=10, before=6, discharged=18).gives(cohort="cabg", at_risk=False),
)

operated = eicu_stay(diagnosis=CABG).treatment("cardiovascular|cardiac surgery|CABG", hour=0.75)
searched = [
    eicu_stay(diagnosis="Sepsis, pulmonary").problem(f"{CAD}|{ending}")
    for ending in ("s/p CABG", "no previous CABG")
]
test_on_eicu_cabg_is_the_admission_diagnosis_and_not_a_text_search = expect(
    operated.gives(cohort="cabg", at_risk=True),
    *(stay.is_not_in("cabg") for stay in searched),
    *(stay.gives(cohort="cabg", published=True, cabg=0) for stay in searched),
)

lower_id = eicu_stay(diagnosis=CABG, unitvisitnumber=3, before=5000 / 60)
earlier = lower_id.next_stay(hour=-4900 / 60, unitvisitnumber=2)
one = eicu_stay(diagnosis=CABG)
twin = eicu_stay(diagnosis=CABG, uniquepid=one.patient["uniquepid"])
older = eicu_stay("46", diagnosis=CABG)
younger = eicu_stay("45", diagnosis=CABG, uniquepid=older.patient["uniquepid"])
test_the_first_eicu_stay_goes_by_visit_number_and_age_and_last_by_id = expect(
    earlier.gives(cohort="cabg"),
    lower_id.is_not_in("cabg"),
    one.gives(cohort="cabg"),
    twin.is_not_in("cabg"),
    younger.gives(cohort="cabg"),
    older.is_not_in("cabg"),
)

test_the_ckd_cad_criteria = expect(
    with_ckd_and_cad().gives(cohort="ckd-cad", at_risk=True),
    with_ckd_and_cad(hours=6).gives(cohort="ckd-cad", window=6, at_risk=False),
    with_ckd_and_cad(hours=5.99).is_not_in("ckd-cad"),
    with_ckd_and_cad(17).is_not_in("ckd-cad"),
    mimic_stay().diagnoses("5853", "41401").is_not_in("ckd-cad"),
    mimic_stay().diagnoses("5853", "41401").lab(CREATININE, 2, hour=300).is_not_in("ckd-cad"),
    mimic_stay().diagnoses("N179", "I2510").lab(CREATININE, 2).is_not_in("ckd-cad"),
    mimic_stay().diagnoses("N183").lab(CREATININE, 2).is_not_in("ckd-cad"),
)

late = eicu_stay().problem(CKD, "585.9, N18.9").problem(CAD, hour=8).lab("creatinine", 2)
test_evidence_from_after_the_window_gives_a_row_but_not_a_patient_at_risk = expect(
    mimic_stay()
    .diagnoses("N183", "I214")
    .lab(CREATININE, 2)
    .gives(cohort="ckd-cad", at_risk=False),
    mimic_stay()
    .diagnoses("N183", "I2510")
    .lab(CREATININE, 2, hour=23, reported=25)
    .gives(cohort="ckd-cad", at_risk=False),
    late.gives(cohort="ckd-cad", window=6, at_risk=False),
    late.gives(cohort="ckd-cad", window=12, at_risk=True),
)

stay = eicu_stay().problem(CAD).lab("creatinine", 2)
stay.history("Organ Systems/Renal  (R)/Renal Failure/renal failure - hemodialysis")
test_past_history_qualifies_except_as_published = expect(
    stay.gives(cohort="ckd-cad", chronic_dialysis=1),
    stay.is_not_in("ckd-cad", published=True),
    late.gives(cohort="ckd-cad", published=True),
)

test_outcomes = expect(
    mimic_stay(hours=72).gives(icu_los_days=3, prolonged_stay=0, hospital_death=0),
    mimic_stay(hours=72.02).gives(prolonged_stay=1, prolonged_stay_or_death=1),
    mimic_stay(hours=50, died=48).gives(prolonged_stay=0, prolonged_stay_or_death=1),
    mimic_stay(hours=50, died=90).gives(prolonged_stay_or_death=0, hospital_death=1),
    mimic_stay(hours=None).gives(icu_los_days=None, prolonged_stay=None, at_risk=False),
    eicu_stay(hospitaldischargestatus="").gives(hospital_death=None),
    eicu_stay(unitdischargestatus="Expired", hospitaldischargestatus="").gives(
        hospital_death=1, prolonged_stay_or_death=1
    ),
)

test_at_risk_is_alive_and_in_the_icu = expect(
    mimic_stay(hours=24).gives(at_risk=False),
    mimic_stay(hours=24.02).gives(at_risk=True),
    mimic_stay(hours=30, died=23).gives(at_risk=False),
    eicu_stay(unitstaytype="stepdown/other").gives(at_risk=False, icu_los_days=0),
)

moved, stepped_down, returned, mimic = (
    eicu_stay(hours=12),
    eicu_stay(hours=12),
    eicu_stay(hours=12),
    mimic_stay(hours=12),
)
moved.next_stay(hour=12, hours=72).next_stay(hour=72, unitstaytype="stepdown/other")
stepped_down.next_stay(hour=12, hours=72, unitstaytype="stepdown/other")
returned.next_stay(hour=13, hours=72)
mimic.next_stay(hour=12, hours=72).chart(220045, 120, hour=2)
test_stays_that_follow_on_are_one_and_step_down_is_not_icu = expect(
    moved.gives(icu_los_days=3.5, prolonged_stay=1, at_risk=True),
    mimic.gives(icu_los_days=3.5, at_risk=True, heart_rate_max=120),
    stepped_down.gives(icu_los_days=0.5, at_risk=False),
    returned.gives(icu_los_days=0.5, at_risk=False),
)

twins = [mimic_stay(hours=120, died=120), mimic_stay(hours=30)]
twins[0].lab(50813, 15, hour=100).order("Warfarin", hour=100).drip(221906, 1, 100, 110)
test_patients_alike_through_the_window_have_the_same_features_whatever_follows = expect(
    *(
        stay.lab(50813, 2).gives(lactate_max=2, warfarin=0, vasopressor=0, sofa=0, at_risk=True)
        for stay in twins
    )
)

five, six = eicu_stay(hours=12), eicu_stay(hours=12)
five.next_stay(hour=12 + 5 / 60, hours=24 - 5 / 60)
six.next_stay(hour=12 + 6 / 60)
test_up_to_five_minutes_between_stays_is_no_gap = expect(
    five.gives(icu_los_days=1.5), six.gives(icu_los_days=0.5)
)
