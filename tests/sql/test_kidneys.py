"""KDIGO stages, the cohort that they give, and new injury as an outcome."""

from support.cases import expect
from support.charts import eicu_stay, mimic_stay

CREATININE, WEIGHT, FOLEY, COUNTED_VOID = 50912, 226512, 226559, 226713
CRRT, HAEMODIALYSIS = 225802, 225441


def creatinines(*results, **options):
    """Each result is an hour and a value."""
    stay = mimic_stay(**{"hours": 240} | options)
    for hour, value in results:
        stay.lab(CREATININE, value, hour)
    return stay


def passing(ml, hours, every=1, kg=80):
    stay = mimic_stay(hours=240)
    for hour in range(0, hours + 1, every):
        stay.output(FOLEY, ml, hour)
    return stay.chart(WEIGHT, kg) if kg else stay


test_stages_by_creatinine = expect(
    creatinines((1, 1.1), (20, 1.3)).gives(aki_stage=0, aki_stage_urine=None),
    creatinines((1, 1.1), (20, 1.4)).gives(aki_stage=1, aki_stage_creatinine=1),
    creatinines((-40, 1.1), (20, 1.4)).gives(aki_stage=0),
    creatinines((-140, 1.0), (20, 1.5)).gives(aki_stage=1),
    creatinines((-150, 1.0), (20, 1.5)).gives(aki_stage=0),
    creatinines((1, 1.0), (20, 2.0)).gives(aki_stage=2),
    creatinines((1, 0.7), (20, 2.1)).gives(aki_stage=3),
    creatinines((1, 4.0), (20, 4.3)).gives(aki_stage=3),
    creatinines((1, 4.0), (20, 4.1)).gives(aki_stage=0),
    creatinines((1, 2.0), (20, 1.0)).gives(aki_stage=0),
    mimic_stay().gives(aki_stage=None, new_aki=None),
)

corrected = eicu_stay().lab("creatinine", 1).lab("creatinine", 3, hour=4, reported=5)
corrected.lab("creatinine", 1.1, hour=4, reported=8)
test_a_stage_counts_from_its_report_until_it_is_revised = expect(
    creatinines((1, 1)).lab(CREATININE, 2, hour=23, reported=25).gives(aki_stage=0, new_aki=1),
    corrected.gives(window=6, aki_stage=3),
    corrected.gives(window=12, aki_stage=0),
    corrected.gives(cohort="aki", window=6, at_risk=True, in_cohort=False),
    corrected.is_not_in("aki"),
)

test_stages_by_urine = expect(
    passing(40, 24).gives(aki_stage_urine=0),
    passing(39, 5).gives(aki_stage_urine=None),
    passing(39, 6).gives(aki_stage_urine=1, aki_stage=1, aki_stage_creatinine=None),
    passing(39, 11).gives(aki_stage_urine=1),
    passing(24, 24).gives(aki_stage_urine=2),
    passing(23, 24).gives(aki_stage_urine=3),
    passing(0, 12).gives(aki_stage_urine=3),
    passing(200, 24, every=8).gives(aki_stage_urine=2),
    passing(10, 24, kg=None).gives(aki_stage_urine=None),
    passing(10, 24, every=13).gives(aki_stage_urine=None),
    passing(20, 9).output(COUNTED_VOID, 1, hour=4.5).gives(aki_stage_urine=None),
)


def charted(label, *entries):
    stay = eicu_stay(admissionweight=80)
    for hour, ml in entries:
        stay.cell(f"Output (ml)|{label}", ml, hour)
    return stay


test_a_zero_after_a_long_gap_is_anuria_only_with_a_catheter = expect(
    charted("Urine", (1, 100), (13, 0)).gives(aki_stage_urine=None),
    charted("Urine", (1, 100), (13, 0), (15, 700), (19, 200)).gives(aki_stage_urine=0),
    charted("Urine", (1, 100), (5, 0), (9, 0), (13, 0)).gives(aki_stage_urine=3),
    charted("Foley", (1, 100), (13, 0)).gives(aki_stage_urine=3),
)


def drained(*results):
    stay = eicu_stay().cell("Dialysis (ml)|Out", 900, hour=5, dialysistotal=-900)
    for hour, value in results:
        stay.lab("creatinine", value, hour)
    return stay


test_a_volume_in_the_dialysis_cell_is_not_believed_while_the_kidneys_are_well = expect(
    drained((1, 0.6)).gives(aki_stage=0, dialysis=None),
    drained((1, 1.3), (20, 1.6)).gives(aki_stage=1, dialysis=None),
    drained((-30, 4), (1, 1.2)).gives(aki_stage=3, dialysis=1),
    drained((20, 1.2)).gives(aki_stage=3, dialysis=1),
)

end_stage = creatinines((1, 5), (20, 7)).diagnoses("N186").procedure(HAEMODIALYSIS, 3, 6)
test_dialysis_is_stage_3_unless_it_is_long_term = expect(
    mimic_stay().procedure(CRRT, 3, 9).gives(aki_stage=3),
    eicu_stay().treatment("renal|dialysis|hemodialysis|emergent").gives(aki_stage=3),
    end_stage.gives(aki_stage=None, new_aki=None),
    end_stage.gives(published=True, aki_stage=3),
    eicu_stay()
    .treatment("renal|dialysis|hemodialysis|for chronic renal failure")
    .gives(aki_stage=None, chronic_dialysis=1, new_aki_at_baseline=1),
    eicu_stay().cell("Dialysis (ml)|Out", 3, dialysistotal=-3).gives(aki_stage=None, dialysis=None),
)

second_day = creatinines((1, 1), (20, 1.4))
weighed_late = passing(20, 60, kg=None).chart(WEIGHT, 80, hour=50)
on_eicu = eicu_stay(hours=100, admissionweight=80)
for hour in range(50, 60):
    on_eicu.cell("Output (ml)|Urine", 20, hour)
test_new_injury_comes_after_the_window_and_within_7_days = expect(
    second_day.gives(window=6, new_aki=1),
    second_day.gives(window=24, new_aki=None),
    creatinines((1, 1), (168, 1.5), hours=30).gives(new_aki=1),
    creatinines((1, 1), (100, 1), (169, 1.5)).gives(new_aki=0),
    creatinines((1, 1)).gives(new_aki=None),
    creatinines((1, 1), (30, 1), (100, 2), hours=30, discharged=60).gives(new_aki=0),
    creatinines((1, 1)).chart(227290, "CVVHDF", hour=100).gives(new_aki=1, dialysis=0),
    weighed_late.gives(aki_stage=None, new_aki=1),
    on_eicu.gives(new_aki=1),
    eicu_stay().lab("creatinine", 1).lab("creatinine", 2, hour=150).gives(new_aki=1),
)

FROM_ONSET = {"cohort": "aki", "settings": {"from_onset": True}}
test_the_cohort = expect(
    creatinines((1, 1))
    .lab(CREATININE, 2, hour=30, reported=31)
    .gives(**FROM_ONSET, index_minute=31 * 60, at_risk=True),
    creatinines((1, 1), (5, 1.5)).is_not_in("aki", settings={"min_stage": "2"}),
    passing(20, 9).gives(**FROM_ONSET, index_minute=360),
    creatinines((1, 1), (40, 2), hours=30).is_not_in(**FROM_ONSET),
    eicu_stay()
    .lab("creatinine", 1)
    .lab("creatinine", 2, hour=30)
    .gives(cohort="aki", not_at_risk="not_yet_known"),
)
