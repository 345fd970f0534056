from support.cases import expect
from support.charts import MICU, eicu_stay, mimic_stay

PROPOFOL, ROCURONIUM, FENTANYL = 222168, 229233, 221744
VENTILATED = "Ventilated - with daily extubation evaluation"
PLAIN = {"lookback_hours": 0, "gcs_intubated_as_15": False}
SECOND = 1 / 3600


def medical(**options):
    return mimic_stay(unit=MICU, **options)


test_coma_is_scored_with_a_tube_in_and_the_verbal_part_is_estimated = expect(
    medical().gcs(1, "tube", 1).gives(gcs_min=3, sofa_cns=4),
    medical().gcs(4, "tube", 6).gives(gcs_min=15),
    medical().gcs(3, "tube", 5).gives(gcs_min=3 + 4 + 5),
    eicu_stay().care_plan(VENTILATED).nurse("GCS Total", "3", hour=2).gives(gcs_min=3),
    eicu_stay().care_plan(VENTILATED).gcs(3, 1, 5, hour=2).gives(gcs_min=3 + 4 + 5),
    eicu_stay().gcs(3, 1, 5, hour=2).gives(gcs_min=9),
)

test_a_score_within_two_hours_of_a_sedative_is_set_aside = expect(
    medical().drip(PROPOFOL, 30, 1, 3).gcs(1, "tube", 1, hour=5).gives(gcs_min=15, vasopressor=0),
    medical().drip(PROPOFOL, 30, 1, 3).gcs(1, "tube", 1, hour=5.1).gives(gcs_min=3),
    medical().drip(PROPOFOL, 30, 2, 3).gcs(1, "tube", 1).gives(gcs_min=3),
    medical().drip(ROCURONIUM, 8).gcs(1, 1, 1, hour=2).gcs(3, 4, 6, hour=9).gives(gcs_min=13),
    medical().drip(FENTANYL, 1).gcs(1, 1, 1, hour=2).gives(gcs_min=3),
    eicu_stay().drip("Propofol (ml/hr)", "20").gcs(1, 1, 1, hour=3).gives(gcs_min=15),
    eicu_stay().drip("Propofol (ml/hr)", "0").gcs(1, 1, 1, hour=3).gives(gcs_min=3),
    eicu_stay().nurse("GCS Total", "Unable to score due to medication").gives(gcs_min=15),
)

operated = eicu_stay(unitadmitsource="Operating Room")
test_silence_in_the_twelve_hours_after_an_operation_is_the_anaesthetic = expect(
    mimic_stay().gcs(1, 1, 1, hour=12).gives(gcs_min=15),
    mimic_stay().gcs(1, 1, 1, hour=12.1).gives(gcs_min=3),
    mimic_stay().gcs(3, 4, 6).gives(gcs_min=13),
    medical().service("SURG").gcs(1, "tube", 1).gives(gcs_min=15),
    operated.nurse("GCS Total", "3").nurse("GCS Total", "14", hour=9).gives(gcs_min=14),
    eicu_stay(unitadmitsource="Operating Room").gcs(1, 1, 1, hour=17).gives(gcs_min=3),
)

stay = eicu_stay(before=24).nurse("GCS Total", "6", -20).nurse("GCS Total", "9", -8)
test_if_all_are_set_aside_the_last_score_before_sedation_stands = expect(
    stay.drip("Propofol (ml/hr)", "20").nurse("GCS Total", "3", hour=2).gives(gcs_min=9),
    medical().gcs(2, 2, 5, hour=-7).drip(PROPOFOL, 30).gcs(1, "tube", 1, 2).gives(gcs_min=9),
    medical().gcs(2, 2, 5, hour=-7).gives(gcs_min=None),
)

stay = medical().gcs(1, "tube", 1).drip(PROPOFOL, 30, 0, 3)
test_as_published_a_tube_gives_15_and_the_plain_sum_can_be_asked_for = expect(
    medical().gcs(1, "tube", 1).gives(published=True, gcs_min=15, sofa_cns=0),
    mimic_stay().gcs(1, 1, 1).gives(published=True, gcs_min=3),
    stay.gives(settings=PLAIN, gcs_min=3, sofa_cns=4),
    eicu_stay().care_plan(VENTILATED).nurse("GCS Total", "3", 2).gives(published=True, gcs_min=15),
    eicu_stay()
    .care_plan(VENTILATED, 3)
    .nurse("GCS Total", "6", 2)
    .gives(published=True, gcs_min=6),
    eicu_stay()
    .care_plan(VENTILATED)
    .care_plan("Spontaneous - adequate", hour=4)
    .nurse("GCS Total", "12", hour=5)
    .gives(published=True, gcs_min=12),
)

test_an_absent_part_of_the_gcs_comes_from_the_time_before = expect(
    mimic_stay().gcs(4, 2, 6).gcs(eyes=2, hour=6.9).gives(gcs_min=10),
    mimic_stay().gcs(4, 4, 6).gcs(eyes=2, hour=7).gives(gcs_min=13),
    mimic_stay().gcs(1, "tube", 1).gcs(eyes=1, hour=2).gives(published=True, gcs_min=15),
    mimic_stay().gcs(1, "tube", 1).gcs(verbal=4, hour=2).gives(gcs_min=14),
)

test_on_eicu_parts_are_added_only_within_one_entry = expect(
    eicu_stay().nurse("Eyes", "1").nurse("Motor", "1").nurse("Verbal", "1", 2).gives(gcs_min=None),
    eicu_stay()
    .nurse("Value", "3-->(E3) to speech", label="Best Eye Response")
    .nurse("Value", "6-->(M6) obeys commands", label="Best Motor Response")
    .nurse("Value", "4-->(V4) confused", label="Best Verbal Response")
    .gives(gcs_min=13),
)

test_a_gcs_counts_up_to_the_windows_last_minute = expect(
    medical().gcs(3, 5, 6, hour=24).gcs(1, 1, 1, hour=24 + SECOND).gives(gcs_min=14),
    medical().gcs(1, 1, 1, hour=-6 - SECOND).gcs(3, 5, 6, hour=-6).gives(gcs_min=14),
)
