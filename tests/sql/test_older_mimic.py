"""What is MIMIC-III's own. MIMIC-IV's cases run on it too: see support/cases.py."""

from support.cases import expect
from support.older_charts import older_stay

HEART_RATE, WEIGHT, MODE, AIRWAY, DEVICE, EVENT, VERBAL = 211, 762, 720, 40, 467, 640, 723
NOREPINEPHRINE, PER_MINUTE, VASOPRESSIN, PROPOFOL = 30120, 30047, 30051, 30131
SALINE, THEATRE, FOLEY, CREATININE, LACTATE = 30018, 30101, 40055, 50912, 50813
INPUTS, PROCEDURES = "inputevents_mv", "procedureevents_mv"


def charted(system="carevue", **options):
    return older_stay(system, **options).chart(HEART_RATE, 80, hour=0.1)


test_age_is_whole_years_at_admission_and_91_over_89 = expect(
    older_stay(born="2100-06-10").gives(age=50, period="2001-2008", site="mimic-iii"),
    older_stay("metavision", born="2100-06-11").gives(age=49, period="2008-2012"),
    older_stay("both", born="1850-06-10").gives(age=91, period="2008-2012"),
    older_stay(born="2150-06-10", unit="NICU").gives(age=0),
    older_stay(born="2150-06-10", unit="CSRU").operation("3612").is_not_in("cabg"),
    older_stay(hours=None).gives(icu_los_days=None, at_risk=False),
)

test_follow_up_ends_4_years_or_90_days_after_discharge = expect(
    older_stay().gives(survival_days=10 + 1461, died=0, death_365d=0),
    older_stay().died_at_home(300).gives(survival_days=300, died=1, death_365d=1, death_90d=0),
    older_stay().died_at_home(1472).gives(survival_days=1471, died=0),
    older_stay("metavision").gives(survival_days=100, died=0, death_90d=0, death_365d=None),
    older_stay("metavision").died_at_home(200).gives(survival_days=100, died=0, death_365d=None),
    # If only the deaths were known, everyone would seem to die within the year.
    older_stay("metavision").died_at_home(30).gives(died=1, death_90d=1, death_365d=None),
)

rewritten = {"amount": 5, "amountuom": "mg", "rate": 5.4, "statusdescription": "Rewritten"}
test_mistaken_rows_are_dropped = expect(
    charted().chart(220045, 190, error=1).chart(220045, 90, error=0).gives(heart_rate_max=90),
    charted().chart(152, "CVVH", stopped="D/C'd").chart(146, 0).gives(dialysis=0, crrt=0),
    charted().chart(152, "Other/Remarks").chart(149, "Quinton").gives(dialysis=0),
    charted().output(FOLEY, 900, iserror=1).output(FOLEY, 70).gives(urine_output=70),
    charted("metavision").timed(INPUTS, 221906, 1, 3, **rewritten).gives(vasopressor=0),
    charted("metavision").timed(PROCEDURES, 225792, 1, 9, **rewritten).gives(ventilated=0),
)

test_a_stay_with_no_chart_has_no_zeros = expect(
    older_stay().gives(ventilated=None, ventilation_hours=None, vasopressor=None, dialysis=None),
    older_stay().chart(HEART_RATE, 80, hour=8).gives(window=6, ventilated=None),
    charted().gives(ventilated=0, ventilation_hours=0, vasopressor=0, dialysis=0, rass_min=None),
)

test_carevue_units = expect(
    charted().chart(678, 98.6).chart(677, 39).chart(679, 95).gives(temperature_mean=37),
    charted()
    .chart(920, 70)
    .chart(581, 99, hour=0)
    .chart(WEIGHT, 81)
    .gives(height=177.8, weight=81),
    charted().chart(190, 1).lab(50800, "ART", 2).lab(50821, 90, 2).gives(pao2fio2_min=90),
    charted()
    .lab(50889, 8.9, unit="mg/dL")
    .lab(50889, 50, 2, "mg/L")
    .gives(crp_max=89.0, crp_min=50),
    charted().lab(51133, 1550).gives(lymphocytes_max=None),  # per µL
    charted().lab(51003, "<0.01").gives(troponin_t_max=0.01),
)

test_a_gas_is_arterial_only_if_nothing_at_that_time_says_otherwise = expect(
    charted().lab(50821, 90).gives(pao2_min=None),
    charted().lab(50800, "ART").lab(50800, "VEN").lab(50821, 40).gives(pao2_min=None),
)

late = charted().lab(CREATININE, 1, 22).lab(CREATININE, 3, 22.1)
late.lab(LACTATE, 2, 23.75).lab(LACTATE, 9, 23.8)
test_a_result_is_known_after_an_assumed_delay = expect(
    late.gives(settings={}, creatinine_max=1, lactate_max=2),
    late.gives(published=True, creatinine_max=3, lactate_max=9),
)

ordered = charted().order("Senna", day=-1).order("Atorvastatin").order("Warfarin", day=1)
dose = {"amount": 1, "amountuom": "dose", "ordercategoryname": "08-Antibiotics (IV)"}
given = charted("metavision").labelled(225798, "Vancomycin", INPUTS)
test_a_prescription_is_known_when_its_day_ends = expect(  # admitted at noon
    ordered.gives(window=6, statin=0),
    ordered.gives(window=12, statin=1),
    ordered.gives(warfarin=0),
    charted().order("Senna").order("Aspirin", day=0, last_day=-1).gives(aspirin=0),
    given.timed(INPUTS, 225798, 2, 2.1, **dose).gives(window=6, antibiotic=1),
)

test_no_prescription_at_all_is_unknown = expect(
    charted().gives(statin=None, antibiotic=None, sepsis3=None),
    charted().order("Senna", day=3).gives(statin=None),
    charted().order("Senna", day=3).gives(published=True, statin=0),
)

test_a_rate_holds_until_the_next_or_a_stop_and_lapses_after_two_hours = expect(
    charted().rate(NOREPINEPHRINE, 0.2, hour=-8).gives(vasopressor=1),
    charted().rate(NOREPINEPHRINE, 0.2, hour=-8.1).gives(vasopressor=0),
    charted().rate(NOREPINEPHRINE, 0.2, -7).rate(NOREPINEPHRINE, 0, -6.5).gives(vasopressor=0),
    charted()
    .rate(NOREPINEPHRINE, 0.2, -7)
    .rate(NOREPINEPHRINE, 0.2, -6.5, stopped="Stopped")
    .gives(vasopressor=0),
    charted()
    .rate(NOREPINEPHRINE, 0.2)
    .rate(NOREPINEPHRINE, 0.3, hour=1.5)
    .rate(NOREPINEPHRINE, None, hour=1.5, stopped="D/C'd")
    .amount(NOREPINEPHRINE, 1.2, hour=1.5, unit="mg")
    .gives(norepinephrine_equivalent_max=0.3, fluid_intake=0),
)

test_carevue_doses = expect(
    charted().rate(NOREPINEPHRINE, 0.1000000015).gives(sofa_cardiovascular=3),
    charted().chart(WEIGHT, 80).rate(PER_MINUTE, 16, 2, "mcgmin").gives(norepinephrine_max=0.2),
    charted()
    .rate(PER_MINUTE, 8)
    .chart(WEIGHT, 80, 30)
    .gives(vasopressor=1, norepinephrine_max=None),
    charted().rate(VASOPRESSIN, 0.04, unit="Umin").gives(vasopressin_max=0.04),
    charted().rate(VASOPRESSIN, 1.2, unit="Umin").gives(vasopressin_max=0.02),
    charted().rate(30125, 0.5).gives(milrinone_max=0.5, dopamine_max=0),
)


def comatose(hour):
    return charted().chart(184, 1, hour).chart(454, 1, hour).chart(VERBAL, 1, hour)


test_carevues_own_sedatives_and_relaxants_set_a_gcs_aside = expect(
    comatose(2).rate(30129, 1, unit="mghr").gives(gcs_min=15, muscle_relaxant_infusion=1),
    comatose(2)
    .labelled(41962, "PRECEDEX CC/HR", "inputevents_cv")
    .amount(41962, 9)
    .gives(gcs_min=15),
    comatose(5.1).rate(PROPOFOL, 30).gives(gcs_min=3),
)

typed = charted().amount(SALINE, 1000, 24).amount(SALINE, 500, 24.1).amount(30095, 200)
typed.labelled(42306, "ER IVF", "inputevents_cv").amount(42306, 2000)
typed.labelled(42424, "ANCEF IRRIGATION", "inputevents_cv").amount(42424, 3000)
typed.labelled(44172, "FFP GTT", "inputevents_cv").amount(44172, 250)
typed.output(FOLEY, 400).output(41184, 100).output(40086, 50).output(40061, 800)
typed.labelled(43171, "URINE CC/KG/HR", "outputevents").output(43171, 2)
typed.labelled(40071, "Drain Out #1 Jackson Pratt", "outputevents").output(40071, 30)
removed = charted().labelled(41417, "Hemodialysis Out", "outputevents").output(41417, 2000)
test_carevue_volumes = expect(
    typed.gives(fluid_intake=1000, theatre_fluids=2000, blood_products=250, urine_output=500),
    typed.gives(fluid_balance=1000 + 250 - 500 - 50 - 30),
    removed.gives(dialysis=1, crrt=0),
    charted().output(40085, 150).gives(urine_output=150),
    charted()
    .amount(SALINE, 100)
    .timed(INPUTS, 225158, 2, 3, amount=50, amountuom="ml")
    .gives(fluid_intake=150),
)

test_pressure_support_goes_by_the_airway = expect(
    charted().chart(MODE, "CPAP+PS").gives(ventilated=1, ventilation_hours=8),
    charted().chart(AIRWAY, "Tracheostomy").gives(ventilated=0),
    charted()
    .chart(DEVICE, "Nasal Cannula")
    .chart(MODE, "CPAP+PS", hour=3)
    .gives(ventilated=0, noninvasive_ventilation=1),
    charted()
    .chart(DEVICE, "Nasal Cannula")
    .chart(AIRWAY, "Tracheostomy", hour=3)
    .chart(MODE, "CPAP+PS", hour=3)
    .gives(ventilated=1, noninvasive_ventilation=0),
    charted().chart(66, 12).gives(ventilated=0, noninvasive_ventilation=1),
)


def speaking():
    return charted().chart(VERBAL, "5 Oriented", hour=2, valuenum=5).chart(MODE, "CPAP+PS", hour=4)


test_with_no_device_charted_speech_shows_a_mask = expect(
    speaking().gives(ventilated=0, noninvasive_ventilation=1),
    speaking().chart(VERBAL, "1.0 ET/Trach", hour=3, valuenum=1).gives(ventilated=1),
    speaking().chart(AIRWAY, "Tracheostomy").gives(ventilated=1, noninvasive_ventilation=0),
)


def bypassed(system="carevue", unit="CSRU", **options):
    return charted(system, unit=unit, **options).operation("3612", "3615").service("CSURG")


usual = bypassed().chart(MODE, "Assist Control", hour=1.3)
waited = bypassed(hours=96).chart(EVENT, "OR Received", hour=23.7).chart(HEART_RATE, 150, hour=10)
slow = bypassed("metavision").timed(PROCEDURES, 225792, 6, 9)
test_heart_surgery_is_known_from_the_first_sign_of_it = expect(
    usual.gives(cohort="cabg", index_minute=0, at_risk=True, cabg=1, grafts=3),
    slow.gives(cohort="cabg", window=6, index_minute=0, at_risk=True),
    waited.gives(cohort="cabg", index_minute=1422, at_risk=True, heart_rate_max=None),
    waited.gives(cohort="cabg", admission_type="scheduled surgical"),
    waited.gives(window=12, cabg=0, heart_rate_max=150),
    bypassed().gives(cohort="cabg", not_at_risk="not_yet_known", in_cohort=True, cabg=0),
    bypassed(unit="SICU").amount(THEATRE, 2000, 1).gives(cohort="cabg", at_risk=True),
)

before = bypassed(unit="CCU", hours=20).chart(MODE, "Assist Control")
after = before.next_stay(hour=48).amount(THEATRE, 3000, 2)
again = after.next_stay(hour=100).chart(MODE, "Assist Control")
test_the_stay_after_cabg_is_the_first_with_a_sign_of_it = expect(
    before.is_not_in("cabg"),
    before.gives(cabg=0),
    after.gives(cohort="cabg", at_risk=True),
    again.is_not_in("cabg"),
    again.gives(cabg=1),
)

angioplasty = charted().operation("3605", "3995")  # a retired code, and dialysis
test_a_procedure_that_nothing_times_is_missing_for_everyone = expect(
    angioplasty.gives(pci=None, dialysis=0),
    charted().gives(pci=None, cabg=0),
    angioplasty.gives(published=True, pci=1, dialysis=1),
    charted().gives(published=True, pci=0),
)
