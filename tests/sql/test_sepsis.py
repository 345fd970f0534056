"""Suspected infection, Sepsis-3 and septic shock, and the cohorts that begin with an event."""

from support.cases import expect
from support.charts import MICU, eicu_stay, mimic_stay

PLATELETS, LACTATE, MEAN_PRESSURE = 51265, 50813, 220052
NOREPINEPHRINE, PHENYLEPHRINE, VASOPRESSIN, INVASIVE = 221906, 221749, 222315, 225792
PNEUMONIA = "pulmonary|pulmonary infections|pneumonia"
SIRS = "cardiovascular|shock / hypotension|signs and symptoms of sepsis (SIRS)"
FROM_ONSET = {"from_onset": True}
# A case that needs the hour of an order is not for MIMIC-III, which has only its date.


def ill(hour=2, hours=120, **cells):
    """Platelets of 80 earn 2 points."""
    return mimic_stay(hours=hours, unit=MICU).lab(PLATELETS, 80, hour=hour, **cells)


def septic():
    return ill().culture(0).order("CefTRIAXone", hour=1)


test_sepsis_is_a_culture_an_antibiotic_and_two_points_of_sofa = expect(
    septic().gives(sepsis3=1, septic_shock=0, antibiotic=1),
    ill().culture().gives(sepsis3=0),
    ill().order("Vancomycin").gives(sepsis3=0),
    mimic_stay().lab(PLATELETS, 120).culture().order("Vancomycin").gives(sepsis3=0),
    mimic_stay()
    .lab(PLATELETS, 120)
    .chart(MEAN_PRESSURE, 60, hour=20)
    .culture()
    .order("Vancomycin")
    .gives(sepsis3=1),
    ill().culture().order("Erythromycin 0.5% Ophth Oint", route="BOTH EYES").gives(sepsis3=0),
    ill().culture().order("Moxifloxacin", route="BOTH EYES").gives(sepsis3=0, antibiotic=0),
)

screened = ill().culture(specimen="MRSA SCREEN").order("CeFAZolin")
begun_before = ill().culture(-4).order("Cefepime", hour=-3)
old_culture = ill().culture(-50).culture(0).order("Cefepime")
dated = ill().culture(timed=False).order("Cefepime")  # admitted at noon
test_the_published_conventions_about_infection = expect(
    screened.gives(sepsis3=0),
    screened.gives(published=True, sepsis3=1),
    begun_before.gives(sepsis3=1),
    begun_before.gives(published=True, sepsis3=0).but_not_in(),
    old_culture.gives(sepsis3=1),
    old_culture.gives(published=True, sepsis3=0),
    dated.gives(window=6, sepsis3=0),
    dated.gives(window=12, sepsis3=1),
)

late_drug = ill().culture(0).order("Cefepime", hour=8)
late_result = ill(reported=7).culture(0).order("Cefepime")
test_sepsis_counts_once_all_three_are_known = expect(
    *(stay.gives(window=6, sepsis3=0) for stay in (late_drug, late_result)),
    *(stay.gives(window=12, sepsis3=1) for stay in (late_drug, late_result)),
    late_drug.gives(
        cohort="sepsis", settings=FROM_ONSET, index_minute=480, at_risk=True
    ).but_not_in(),
    late_result.gives(cohort="sepsis", settings=FROM_ONSET, index_minute=420),
)


def onset(stay, hour):
    if hour is None:
        return stay.is_not_in("sepsis", settings=FROM_ONSET)
    return stay.gives(cohort="sepsis", settings=FROM_ONSET, index_minute=60 * hour)


test_the_limits_between_culture_antibiotic_and_sofa = expect(
    onset(ill().culture(0).order("Cefepime", hour=72), 72).but_not_in(),
    onset(ill().culture(0).order("Cefepime", hour=73), None),
    onset(ill().order("Cefepime", hour=1).culture(25), 25),
    onset(ill().order("Cefepime", hour=1).culture(26), None).but_not_in(),
    onset(ill(hour=24).culture(0).order("Cefepime"), 24),
    onset(ill(hour=25).culture(0).order("Cefepime"), None),
    # The platelets of hour 2 count through hour 25.
    onset(ill().culture(73).order("Cefepime", hour=74), 74).but_not_in(),
    onset(ill().culture(74).order("Cefepime", hour=75), None),
    onset(ill(hour=12, hours=10).culture(0).order("Cefepime"), None),
)

test_septic_shock_needs_a_vasopressor_and_a_lactate_over_2 = expect(
    septic().drip(NOREPINEPHRINE, 0.1).lab(LACTATE, 2.1).gives(septic_shock=1),
    septic().drip(NOREPINEPHRINE, 0.1).lab(LACTATE, 2).gives(septic_shock=0),
    septic().lab(LACTATE, 6).gives(septic_shock=0),
    ill().drip(NOREPINEPHRINE, 0.1).lab(LACTATE, 6).gives(septic_shock=0),
    septic().drip(NOREPINEPHRINE, 0.1).lab(LACTATE, 6, reported=25).gives(septic_shock=0),
)


def eicu_ill(**cells):
    return eicu_stay(**cells).lab("platelets x 1000", 80)


noted_late = eicu_ill().problem("other", hour=1).problem(PNEUMONIA, hour=8)
test_on_eicu_a_diagnosis_stands_in_for_the_culture_and_the_antibiotic = expect(
    eicu_ill(diagnosis="Sepsis, pulmonary").gives(sepsis3=1, septic_shock=None),
    noted_late.gives(window=6, sepsis3=0),
    noted_late.gives(window=12, sepsis3=1),
    noted_late.gives(cohort="sepsis", window=6, not_at_risk="not_yet_known"),
    noted_late.gives(cohort="sepsis", window=12, at_risk=True),
    eicu_ill().problem(SIRS, "995.90").gives(sepsis3=0),
    eicu_ill().problem(f"{PNEUMONIA}|aspiration pneumonitis", "507.0").gives(sepsis3=0),
    eicu_ill().gives(sepsis3=None),
    eicu_stay().problem(PNEUMONIA).is_not_in("sepsis"),
)

BY_DIAGNOSES = {"cohort": "sepsis", "settings": {"infection_from_diagnoses": True}}
test_the_same_rule_can_be_applied_to_mimic_iv = expect(
    ill().diagnoses("A419", principal=True).gives(**BY_DIAGNOSES, at_risk=True),
    ill().diagnoses("J189").gives(**BY_DIAGNOSES, not_at_risk="not_yet_known"),
    septic().is_not_in(**BY_DIAGNOSES),
)

test_ventilation_begins_a_cohort_only_within_the_stay = expect(
    mimic_stay()
    .procedure(INVASIVE, 10, 40)
    .gives(cohort="ventilated", settings=FROM_ONSET, index_minute=600, at_risk=True),
    mimic_stay().procedure(225794, 1, 9).is_not_in("ventilated", settings=FROM_ONSET),
    mimic_stay(17).procedure(INVASIVE, 1, 9).is_not_in("ventilated", settings=FROM_ONSET),
    mimic_stay(hours=8).procedure(INVASIVE, 10, 40).is_not_in("ventilated", settings=FROM_ONSET),
)

together = mimic_stay().drip(NOREPINEPHRINE, 0.2, 1, 5).drip(PHENYLEPHRINE, 1, 4, 8)
together.drip(VASOPRESSIN, 2.4, 4.5, 9, unit="units/hour")
in_turn = mimic_stay().drip(NOREPINEPHRINE, 0.2, 1, 4).drip(PHENYLEPHRINE, 1, 4, 8)
noted = eicu_stay().drip("Norepinephrine (mcg/kg/min)", 0.3, 1)
noted.drip("Norepinephrine (mcg/kg/min)", 0.2, 1.5).drip("Dopamine (mcg/kg/min)", 15, 2)
test_norepinephrine_equivalents_add_only_what_ran_together = expect(
    together.gives(norepinephrine_equivalent_max=0.4),
    in_turn.gives(norepinephrine_equivalent_max=0.2),
    mimic_stay().gives(norepinephrine_equivalent_max=0),
    noted.gives(norepinephrine_equivalent_max=0.35),
    eicu_stay()
    .drip("Norepinephrine (ml/hr)", 9)
    .drip("Dopamine (mcg/kg/min)", 5, hour=6)
    .gives(norepinephrine_equivalent_max=None),
)
