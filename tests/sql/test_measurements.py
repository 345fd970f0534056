from datetime import datetime

from support.cases import expect
from support.charts import ARRIVAL, eicu_stay, mimic_stay

HEART_RATE, ARTERIAL_MEAN, CUFF_MEAN = 220045, 220052, 220181
FAHRENHEIT, CELSIUS, BLOOD_TEMPERATURE = 223761, 223762, 226329
CREATININE, TROPONIN, LACTATE, FIO2 = 50912, 51003, 50813, 223835
SECOND = 1 / 3600

stay = mimic_stay(58, arrival=datetime(2157, 12, 30, 12))
test_age_and_period_move_on_from_the_anchor_year = expect(
    stay.gives(age=65, charlson_age_score=2, period="2018-2020", female=0)
)

test_eicu_ages_and_sexes = expect(
    eicu_stay("> 89", gender="Female").gives(age=91, female=1),
    eicu_stay("", gender="Unknown").gives(age=None, female=None, sapsii_age_score=None),
)

stay = mimic_stay()
for hour, rate in ((-6 - SECOND, 30), (-6, 60), (6, 80), (24, 100), (24 + SECOND, 200)):
    stay.chart(HEART_RATE, rate, hour)
test_a_window_includes_both_its_ends_and_nothing_beyond = expect(
    stay.gives(heart_rate_min=60, heart_rate_max=100, heart_rate_mean=80),
    stay.gives(window=6, heart_rate_max=80),
    stay.gives(window="stay", published=True, heart_rate_max=200),
    stay.gives(settings={"lookback_hours": 0, "gcs_intubated_as_15": False}, heart_rate_min=80),
)

stay = eicu_stay()
for minute, rate in ((-361, 30), (-360, 60), (360, 80), (1440, 100), (1441, 200)):
    stay.nurse("Heart Rate", rate, minute / 60)
test_the_same_window_on_eicu = expect(
    stay.gives(heart_rate_min=60, heart_rate_max=100), stay.gives(window=6, heart_rate_max=80)
)

stay = mimic_stay().chart(ARTERIAL_MEAN, 60).chart(CUFF_MEAN, 70).chart(CUFF_MEAN, 95, hour=2)
test_readings_at_one_time_are_averaged_and_absurd_ones_dropped = expect(
    stay.chart(ARTERIAL_MEAN, -27, 3).chart(ARTERIAL_MEAN, 801, 4).gives(mbp_min=65, mbp_mean=80)
)

test_temperatures_are_in_celsius_whatever_field_holds_them = expect(
    mimic_stay().chart(FAHRENHEIT, 98.6).gives(temperature_max=37),
    mimic_stay().chart(CELSIUS, 104).gives(temperature_max=40),
    eicu_stay()
    .nurse("Temperature (C)", "98.6")
    .nurse("Temperature (F)", "209.5")
    .gives(temperature_min=37, temperature_max=37),
)

stay = mimic_stay().chart(BLOOD_TEMPERATURE, 35).chart(CELSIUS, 37, hour=8)
test_blood_temperature_stands_in_until_there_is_another = expect(
    stay.gives(window=6, temperature_min=35), stay.gives(temperature_min=37)
)

stay = eicu_stay().monitor(heartrate=150, sao2=93).nurse("Heart Rate", "90", hour=8)
test_the_monitor_stands_in_until_a_nurse_charts = expect(
    stay.gives(window=6, heart_rate_max=150), stay.gives(heart_rate_max=90, spo2_min=93)
)

test_text_that_is_no_number_is_not_made_into_one = expect(
    eicu_stay().nurse("Heart Rate", "\\113").nurse("Heart Rate", "ERROR").gives(heart_rate_max=None)
)

stay = mimic_stay().lab(LACTATE, 2).lab(LACTATE, 9, hour=23, reported=25)
other = eicu_stay().lab("lactate", 2).lab("lactate", 9, hour=23, reported=25)
test_a_result_counts_once_it_is_reported_but_as_published_once_it_is_taken = expect(
    *(s.gives(lactate_max=2) for s in (stay, other)),
    *(s.gives(published=True, lactate_max=9) for s in (stay, other)),
    mimic_stay().lab(LACTATE, 9, hour=23, reported=24).gives(lactate_max=9),
)

stay = eicu_stay().lab("potassium", 7.1).lab("potassium", 4.1, reported=8)
test_a_revised_result_stands_until_its_revision_is_entered = expect(
    stay.gives(window=6, potassium_max=7.1),
    stay.gives(window=12, potassium_max=4.1),
    stay.gives(window=6, published=True, potassium_max=4.1),
    eicu_stay().lab("sodium", 150).lab("sodium", 140).gives(sodium_max=140),
)

test_masked_text_is_not_the_result_and_a_limit_is = expect(
    mimic_stay().lab(TROPONIN, 0.42).gives(troponin_t_max=0.42, troponin_i_max=None),
    mimic_stay()
    .lab(TROPONIN, None, comments="<0.01.  cTropnT > 0.10 ng/mL suggests Acute MI.")
    .gives(troponin_t_max=0.01),
    mimic_stay().lab(TROPONIN, None, comments="cTropnT > 0.10 ng/mL").gives(troponin_t_max=None),
    mimic_stay().lab(50963, None, comments="GREATER THAN 70,000.").gives(ntprobnp_max=70000),
    eicu_stay()
    .lab("troponin - I", None, text="<.30")
    .gives(troponin_i_max=0.3, troponin_t_max=None),
)

test_eicu_results_are_in_the_units_of_mimic = expect(
    eicu_stay().lab("ionized calcium", 4.81).gives(ionized_calcium_max=1.2),
    eicu_stay().lab("ionized calcium", 1.13).gives(ionized_calcium_max=1.13),
    eicu_stay().lab("Base Deficit", 4).gives(base_excess_min=-4),
)

test_a_kidney_patients_creatinine_is_plausible = expect(
    mimic_stay().lab(CREATININE, 22).gives(creatinine_max=22)
)

test_a_ratio_needs_an_arterial_gas_and_a_recent_fio2 = expect(
    mimic_stay().gas(100, 40).chart(FIO2, 100, hour=2).gives(pao2fio2_min=250),
    mimic_stay().gas(40, 40, kind="VEN.").gives(pao2fio2_min=None, pao2_min=None),
    mimic_stay().chart(FIO2, 0.5, 1).chart(FIO2, 100, 6).gas(90, hour=5).gives(pao2fio2_min=180),
    mimic_stay().chart(FIO2, 50, hour=0.9).gas(90, hour=5).gives(pao2fio2_min=None, pao2_min=90),
    mimic_stay().chart(FIO2, 4).gas(90).gives(pao2fio2_min=None),
    eicu_stay().lab("paO2", 80).lab("FiO2", None, text="40%").gives(pao2fio2_min=200),
    eicu_stay()
    .add("respiratorycharting", respchartoffset=0, respchartvaluelabel="FiO2", respchartvalue="50%")
    .lab("paO2", 80)
    .gives(pao2fio2_min=160),
)

test_body_size = expect(
    mimic_stay().chart(226512, 81).chart(224639, 90, 9).chart(226730, 180).gives(bmi=25),
    mimic_stay().chart(226707, 70).chart(226512, 81, hour=30).gives(height=177.8, weight=None),
    eicu_stay(admissionheight=1.8, admissionweight=81).gives(height=180, bmi=25),
    eicu_stay(admissionheight=81, admissionweight=180).gives(height=180, weight=81),
)

test_egfr_is_ckd_epi_2021 = expect(
    *(
        mimic_stay(age, sex=sex).lab(CREATININE, creatinine).gives(egfr=egfr, ckd_stage=stage)
        for sex, age, creatinine, egfr, stage in [
            ("M", 60, 1.0, 86.16, 2),
            ("F", 50, 0.6, 109.28, 1),
            ("F", 70, 2.0, 26.38, 4),
            ("M", 75, 4.0, 14.87, 5),
        ]
    )
)

stay = mimic_stay(before=48).lab(CREATININE, 3, -100).lab(CREATININE, 1.4, -50).lab(CREATININE, 1)
late = mimic_stay().lab(CREATININE, 2, hour=5, reported=7)
test_the_baseline_is_the_admissions_first_creatinine_once_it_is_known = expect(
    stay.gives(baseline_creatinine=1.4),
    late.gives(window=6, baseline_creatinine=None),
    late.gives(window=12, baseline_creatinine=2),
)

first = eicu_stay(hours=3).lab("creatinine", 1.5).lab("lactate", 2)
second = first.next_stay(hour=3).lab("lactate", 5, hour=21).lab("lactate", 9, hour=22)
test_a_chart_that_eicu_splits_over_unit_stays_is_read_as_one = expect(
    first.gives(lactate_max=5), second.gives(lactate_min=2, lactate_max=9, baseline_creatinine=1.5)
)

stay = eicu_stay().add("apacheapsvar", urine=-1, eyes=-1, motor=-1, verbal=-1, creatinine=5.5)
for version in ("IV", "IVa"):
    stay.add("apachepatientresult", apacheversion=version)
test_apache_values_never_become_features = expect(
    stay.gives(urine_output=None, gcs_min=None, sofa=0, sofa_missing=6),
    stay.gives(window=6, creatinine_max=None),
)

test_every_home_of_a_measure_is_read = expect(
    *(
        mimic_stay().lab(item, value).gives(**{f"{measure}_max": value})
        for measure, item, value in [
            ("potassium", 52610, 4.4),
            ("sodium", 52623, 141),
            ("bun", 52647, 30),
            ("platelets", 51704, 90),
            ("bilirubin_total", 53089, 2.5),
            ("lactate", 52442, 3.1),
            ("wbc", 51755, 12),
            ("inr", 51675, 1.4),
        ]
    ),
    mimic_stay().chart(226531, 220.462).gives(weight=100.0),
)

WHOLE_BLOOD_POTASSIUM = 50822
stay = mimic_stay().lab(WHOLE_BLOOD_POTASSIUM, 6).lab(50971, 4, hour=8)
other = eicu_stay().lab("Total CO2", 18).lab("bicarbonate", 24, hour=8)
test_a_second_best_result_stands_in_until_the_laboratorys_own = expect(
    stay.gives(window=6, potassium_max=6),
    stay.gives(potassium_max=4),
    stay.gives(window=6, published=True, potassium_max=None),
    other.gives(window=6, bicarbonate_min=18),
    other.gives(bicarbonate_min=24),
)

test_less_than_a_limit_counts_only_if_the_limit_is_low = expect(
    mimic_stay()
    .lab(50971, 4.1)
    .lab(50971, None, 2, comments="LESS THAN 10")
    .gives(potassium_max=4.1),
    mimic_stay()
    .lab(50971, 4.1)
    .add("labevents", itemid=50971, value="LESS THAN 10", valuenum=10, charttime=ARRIVAL)
    .gives(potassium_max=4.1),
    eicu_stay()
    .lab("potassium", 4.1)
    .lab("potassium", None, 2, text="<10")
    .gives(potassium_max=4.1),
    eicu_stay().lab("potassium", None, text=">10.0").gives(potassium_max=10),
)

test_a_temperature_in_the_fahrenheit_cell_is_read_where_its_twin_is_none = expect(
    eicu_stay()
    .nurse("Temperature (F)", "39.5")
    .nurse("Temperature (C)", "4.2")
    .gives(temperature_min=39.5),
    eicu_stay().nurse("Temperature (F)", "103.1").gives(temperature_max=39.5),
    eicu_stay()
    .nurse("Temperature (F)", "98.1")
    .nurse("Temperature (C)", "36.7")
    .gives(temperature_max=36.7),
)

test_a_base_excess_has_the_sign_of_its_gas = expect(
    eicu_stay().lab("Base Deficit", -7.2).lab("pH", 7.22).gives(base_excess_min=-7.2),
    eicu_stay().lab("Base Deficit", 7).lab("pH", 7.45).lab("paCO2", 46).gives(base_excess_min=7),
    eicu_stay().lab("Base Excess", 9).lab("pH", 7.25).lab("paCO2", 40).gives(base_excess_min=-9),
    eicu_stay().lab("Base Excess", 1).lab("pH", 7.38).lab("paCO2", 40).gives(base_excess_min=1),
)

test_magnesium_in_milliequivalents_is_converted = expect(
    eicu_stay().lab("magnesium", 1.5, labmeasurenameinterface="meq/L").gives(magnesium_min=1.823),
    eicu_stay().lab("magnesium", 1.5, labmeasurenameinterface="mg/dL").gives(magnesium_min=1.5),
)

stay = mimic_stay().lab(50983, 140).lab(50902, 104).lab(50882, 24, reported=8).lab(50868, 16)
test_the_anion_gap_is_without_potassium_whatever_the_laboratory_reports = expect(
    stay.gives(aniongap_max=12),
    stay.gives(window=6, aniongap_max=None),
    stay.gives(published=True, aniongap_max=16),
    eicu_stay()
    .lab("sodium", 140)
    .lab("chloride", 100)
    .lab("bicarbonate", 20)
    .gives(aniongap_max=20),
)

SPO2 = 220277
venous = mimic_stay().gas(35, 100, hour=5.9).gas(180, 100).chart(SPO2, 97, 5.5).chart(SPO2, 99, 6.5)
test_a_gas_that_the_oximeter_or_its_fio2_contradicts_is_not_believed = expect(
    venous.gives(pao2_min=180, pao2fio2_min=180),
    venous.gives(window=6, pao2_min=35),  # at hour 6 it could be a sudden fall
    venous.gives(published=True, pao2_min=35),
    mimic_stay().gas(35, 100).chart(SPO2, 97, 1.5).chart(SPO2, 70, 2.1).gives(pao2fio2_min=35),
    eicu_stay().lab("paO2", 35).monitor(0.9, sao2=95).monitor(1.1, sao2=99).gives(pao2_min=None),
    mimic_stay().gas(28, 40).chart(SPO2, 100, 0.7).chart(SPO2, 100, 2.1).gives(pao2_min=None),
    mimic_stay().gas(28, 40).chart(SPO2, 100, 0.7).chart(SPO2, 100, 3).gives(pao2_min=28),
    mimic_stay().gas(455, 40).gives(pao2_min=455, pao2fio2_min=None),
    mimic_stay().gas(280, 40).gives(pao2fio2_min=700),
)
