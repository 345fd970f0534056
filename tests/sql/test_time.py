"""Time zero, times that contradict each other, who is at risk, and follow-up."""

from support.cases import expect
from support.charts import CVICU, MICU, eicu_stay, mimic_stay

CCU = "Coronary Care Unit (CCU)"
HEART_RATE, WEIGHT, SALINE, FOLEY, INVASIVE, FROM_THEATRE = (
    220045,
    226512,
    225158,
    226559,
    225792,
    225469,
)
CABG = "CABG alone, coronary artery bypass grafting"

stay = mimic_stay(unit=CCU, hours=84).operation("3612", day=2).moved(CCU, 0).moved(CVICU, 48)
stay.chart(WEIGHT, 80).chart(HEART_RATE, 150, hour=10).infusion(SALINE, 900, 10)
stay.chart(HEART_RATE, 90, hour=51).infusion(SALINE, 2000, 52).output(FOLEY, 2100, 70)
stay.procedure(INVASIVE, 51, 57).gcs(1, "tube", 1, hour=52).gas(90, 60, hour=53)
stay.chart(HEART_RATE, 160, hour=72.1)
test_cabg_counts_from_the_operation = expect(
    stay.gives(cohort="cabg", index_minute=2880, icu_los_days=1.5, prolonged_stay=0, at_risk=True),
    stay.gives(cohort="cabg", heart_rate_max=90, fluid_intake=2000, blood_products=0, weight=80),
    stay.gives(cohort="cabg", ventilation_hours=6, gcs_min=15, sofa_respiration=3, cabg=1),
    stay.gives(cohort="cabg", pre_icu_hours=54, admission_type="scheduled surgical"),
    stay.gives(cohort="cabg", oasis_urineoutput_score=1),  # 2,100 mL in 21 h
    stay.gives(index_minute=0, icu_los_days=3.5, heart_rate_max=150, cabg=0),
    stay.gives(cohort="cabg", published=True, icu_los_days=3.5, heart_rate_max=150),
    mimic_stay(unit=MICU, hours=100)
    .operation("3612", day=2)
    .procedure(FROM_THEATRE, 50)
    .gives(cohort="cabg", index_minute=3000),
)

long_after = mimic_stay(before=200).operation("3612", day=-5)
test_a_stay_days_after_the_operation_is_not_the_one_that_followed_it = expect(
    long_after.is_not_in("cabg"),
    long_after.gives(cohort="cabg", published=True),
    mimic_stay(before=40).operation("3612", day=-1).gives(cohort="cabg", index_minute=0),
)

test_surgery_is_scheduled_by_the_operation_and_not_by_the_admission = expect(
    mimic_stay(before=26).operation("3612").gives(admission_type="scheduled surgical"),
    mimic_stay(before=19).operation("3612").gives(admission_type="unscheduled surgical"),
    mimic_stay(before=26)
    .operation("3612")
    .service("CSURG")
    .gives(published=True, admission_type="unscheduled surgical"),
    mimic_stay(unit=MICU).service("NSURG").gives(admission_type="medical"),
    mimic_stay(unit=MICU)
    .moved("PACU", -2)
    .moved(MICU, 0)
    .gives(admission_type="unscheduled surgical"),
    eicu_stay(diagnosis=CABG).form("Elective|Yes").gives(admission_type="scheduled surgical"),
)

NOT_ICU = [
    "Neuro Stepdown",
    "Neuro Intermediate",
    "Surgery/Vascular/Intermediate",
    "PACU",
    "Medicine",
]
test_step_down_is_not_icu_in_either_database = expect(
    *(mimic_stay(unit=unit).gives(at_risk=False, icu_los_days=0) for unit in NOT_ICU),
    mimic_stay(unit="Neuro Stepdown").gives(published=True, at_risk=True, icu_los_days=2),
    mimic_stay(unit=MICU, hours=96).moved("Neuro Stepdown", 36).gives(icu_los_days=1.5),
    mimic_stay(unit="Trauma SICU (TSICU)").gives(at_risk=True),
)

overrun = mimic_stay(hours=90, died=50)
test_the_earliest_recorded_end_stands = expect(
    overrun.gives(icu_los_days=50 / 24, prolonged_stay=0, prolonged_stay_or_death=1),
    overrun.gives(published=True, icu_los_days=3.75),
    mimic_stay(hours=90, discharged=20).gives(icu_los_days=20 / 24, not_at_risk="left_icu"),
    # The discharge of someone who died is often a date alone, and so before the death.
    mimic_stay(hours=90, discharged=60, died=80).gives(icu_los_days=80 / 24, prolonged_stay=1),
    mimic_stay(hours=-3).gives(icu_los_days=0, at_risk=False),
    mimic_stay(discharged=-2).gives(icu_los_days=0, at_risk=False),
    mimic_stay(before=-1).gives(pre_icu_hours=0),
    eicu_stay(hours=90, discharged=20).gives(icu_los_days=20 / 24, at_risk=False),
    eicu_stay(hours=90, discharged=50, hospitaldischargestatus="Expired").gives(
        icu_los_days=50 / 24, prolonged_stay_or_death=1
    ),
)

dead = mimic_stay(hours=30, died=30)
donor = dead.other_admission(days=1.5, before=0)
misrecorded = mimic_stay(hours=30, died=30)
returned = misrecorded.other_admission(days=100)
first = eicu_stay(hospitaldischargestatus="Expired")
again = eicu_stay(uniquepid=first.patient["uniquepid"], hospitaldischargeyear=2015)
test_a_patient_dies_once_and_is_not_admitted_after_it = expect(
    dead.gives(hospital_death=1),
    donor.gives(at_risk=False, not_at_risk="died", icu_los_days=0),
    misrecorded.gives(hospital_death=None),
    returned.gives(hospital_death=0, at_risk=True),
    first.gives(hospital_death=None),
    again.gives(hospital_death=0),
)

same_day = eicu_stay(diagnosis=CABG, before=5)
dies_early = mimic_stay(hours=10, died=10).operation("3612")
test_time_still_to_come_neither_removes_nor_admits = expect(
    same_day.gives(cohort="cabg", window=6, at_risk=True, in_cohort=True),
    dies_early.gives(cohort="cabg", window=6, at_risk=True, in_cohort=False, hospital_death=1),
    dies_early.is_not_in("cabg"),
    dies_early.is_not_in("cabg", published=True),
)

late = mimic_stay().diagnoses("N183", "I214").lab(50912, 2)
later = late.other_admission(days=60).diagnoses("N183", "I2510").lab(50912, 2)
test_a_second_stay_does_not_stand_in_for_a_first_that_was_not_yet_known = expect(
    late.gives(cohort="ckd-cad", not_at_risk="not_yet_known"), later.is_not_in("ckd-cad")
)

test_death_is_cut_at_each_horizon_and_unknown_where_nobody_is_followed = expect(
    mimic_stay().died_at_home(28).gives(death_28d=1, hospital_death_28d=0, hospital_death=0),
    mimic_stay().died_at_home(29).gives(death_28d=0, death_90d=1, death_365d=1),
    mimic_stay().gives(death_365d=0),
    mimic_stay(died=29 * 24).gives(hospital_death=1, hospital_death_28d=0, death_90d=1),
    eicu_stay(hospitaldischargestatus="Expired").gives(hospital_death_28d=1, death_28d=None),
    eicu_stay().gives(hospital_death_28d=0, death_28d=None),
    eicu_stay(hospitaldischargestatus="").gives(hospital_death_28d=None),
    eicu_stay(hospitaldischargestatus="", discharged=40 * 24).gives(hospital_death_28d=0),
)

medical = eicu_stay(hours=10)
surgical = medical.next_stay(10, hours=60, apacheadmissiondx=CABG)
test_one_spell_of_intensive_care_is_modelled_once = expect(
    medical.gives(at_risk=True),
    surgical.gives(at_risk=False, not_at_risk="continuation"),
    surgical.gives(cohort="cabg", at_risk=True),
)

overran = mimic_stay(hours=90, died=50).procedure(INVASIVE, 1, 40).order("Warfarin", hour=30)
test_a_convention_can_be_set_alone = expect(
    overran.gives(ventilation_hours=23, warfarin=0, icu_los_days=50 / 24),
    overran.gives(
        settings={"whole_stay_ventilation": True},
        ventilation_hours=39,
        warfarin=0,
        icu_los_days=50 / 24,
    ),
)
