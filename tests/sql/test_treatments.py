from support.cases import expect
from support.charts import eicu_stay, mimic_stay

SALINE, THEATRE_CRYSTALLOID, RED_CELLS, ORAL = 225158, 226364, 225168, 226452
FOLEY, IRRIGANT_IN, IRRIGANT_OUT = 226559, 227488, 227489
NOREPINEPHRINE, PHENYLEPHRINE, VASOPRESSIN, MILRINONE = 221906, 229630, 222315, 221986
INVASIVE, NONINVASIVE, EXTUBATION, MODE, DEVICE = 225792, 225794, 227194, 223849, 226732
CRYSTALLOID, URINE = "Intake (ml)|Crystalloids (ml)|NS", "Output (ml)|Urine"

stay = mimic_stay().infusion(THEATRE_CRYSTALLOID, 3000, 4).drip(NOREPINEPHRINE, 0.05)
stay.infusion(SALINE, ml=1000, from_hour=20, to_hour=30)
test_an_infusion_counts_only_for_its_time_inside_the_window_and_theatre_is_apart = expect(
    stay.gives(fluid_intake=400, theatre_fluids=3000, blood_products=0),
    stay.gives(window=12, fluid_intake=0),
    mimic_stay().infusion(SALINE, 400, from_hour=-3, to_hour=1).gives(fluid_intake=100),
)

stay = mimic_stay().infusion(ORAL, 0.2, 1, unit="L").infusion(RED_CELLS, 350, 2, 4)
test_the_balance_counts_every_way_in = expect(
    stay.output(FOLEY, 150).gives(fluid_intake=200, blood_products=350, fluid_balance=400)
)

test_no_rows_means_unknown_and_not_zero = expect(
    mimic_stay().gives(fluid_intake=None, urine_output=None, blood_products=None),
    mimic_stay().infusion(SALINE, 100, 30).gives(fluid_intake=None),
    mimic_stay().output(FOLEY, 0).gives(urine_output=0, sofa_renal=4),
    eicu_stay().cell(URINE, 90, intaketotal=0).gives(fluid_intake=None, urine_output=90),
)

stay = mimic_stay().output(FOLEY, 300).output(IRRIGANT_IN, 3000).output(IRRIGANT_OUT, 3400)
test_bladder_irrigant_is_taken_off_the_urine = expect(
    stay.gives(urine_output=700),
    mimic_stay().output(IRRIGANT_IN, 3000).gives(urine_output=None, sofa_renal=None),
    mimic_stay().output(FOLEY, 50).output(IRRIGANT_IN, 3000).gives(urine_output=None),
)

test_urine_counts_from_admission = expect(
    mimic_stay().output(FOLEY, 500, -1).output(FOLEY, 70, 24).gives(urine_output=70)
)

stay = eicu_stay().cell(CRYSTALLOID, 100, intaketotal=650).cell(CRYSTALLOID, 900, hour=-1)
stay.cell("Intake (ml)|Nutrition (ml)|P.O.", 250, intaketotal=650)
stay.cell("Intake (ml)|Blood Products (ml)|pRBCs", 300, intaketotal=650)
stay.cell("Intake (ml)|Generic Intake (ml)|Total Intake", 650).cell("Output (ml)|Urine Count", 2)
stay.cell("Output (ml)|Indwelling Catheter Output", 80).cell("Output (ml)|Chest Tube", 200)
flood = eicu_stay().cell(CRYSTALLOID, 86000).cell(CRYSTALLOID, 100, hour=2)
test_eicu_volumes_are_cells_and_not_totals_or_counts = expect(
    stay.gives(fluid_intake=350, blood_products=300, urine_output=80),
    flood.gives(fluid_intake=100),
)

test_vasopressors_and_their_doses = expect(
    mimic_stay().gives(vasopressor=0, inotrope=0, norepinephrine_max=0),
    mimic_stay()
    .drip(PHENYLEPHRINE, 40, unit="mcg/min")
    .gives(vasopressor=1, phenylephrine_max=0.5, sofa_cardiovascular=None),
    mimic_stay().drip(VASOPRESSIN, 2.4, unit="units/hour").gives(vasopressin_max=0.04),
    mimic_stay().drip(MILRINONE, 0.25).gives(vasopressor=0, inotrope=1),
    mimic_stay().drip(NOREPINEPHRINE, 0).gives(vasopressor=0),
    mimic_stay().drip(NOREPINEPHRINE, 0.2, 25, 30).gives(vasopressor=0),
    mimic_stay().drip(NOREPINEPHRINE, 0.100008).gives(sofa_cardiovascular=3),
    mimic_stay()
    .drip(NOREPINEPHRINE, 0.2, unit="mg/kg/min", weight=1)
    .gives(norepinephrine_max=0.2),
    mimic_stay().infusion(229617, 0.1, 1, unit="mg").gives(vasopressor=1, sofa_cardiovascular=None),
)

test_eicu_doses_are_converted_or_unknown = expect(
    eicu_stay(admissionweight=80)
    .drip("Norepinephrine STD 4 mg (premix) 250 ml (mcg/min)", "16")
    .gives(norepinephrine_max=0.2, epinephrine_max=0, sofa_cardiovascular=4),
    eicu_stay()
    .drip("Norepinephrine (ml/hr)", "30")
    .gives(vasopressor=1, norepinephrine_max=None, sofa_cardiovascular=3),
    eicu_stay().drip("Epinephrine (mg/kg/min)", ".15").gives(vasopressor=1, epinephrine_max=None),
    eicu_stay()
    .drip("Dopamine (mcg/kg/min)", "0")
    .drip("Epidural (ml/hr)", "5")
    .gives(vasopressor=0),
    eicu_stay()
    .treatment("cardiovascular|shock|vasopressors|dopamine  5-15 micrograms/kg/min")
    .gives(vasopressor=1, dopamine_max=None, sofa_cardiovascular=3),
)

stay = eicu_stay().drip("Insulin (units/hr)", "2", hour=8).order("heparin", hour=8)
test_a_hospital_supplies_a_table_only_by_rows_inside_the_window = expect(
    stay.gives(window=6, vasopressor=None, statin=None),
    stay.gives(window=12, vasopressor=0, statin=0),
)

late = mimic_stay().order("Warfarin", hour=60)
test_drugs_count_once_begun = expect(
    mimic_stay().order("Atorvastatin").order("TiCAGRELOR").gives(statin=1, ticagrelor=1, aspirin=0),
    mimic_stay().order("Nystatin").order("Timolol 0.5%").gives(statin=0, beta_blocker=0),
    mimic_stay().order("Carvedilol", hour=5, stop=2).gives(beta_blocker=0),
    late.gives(warfarin=0),
    late.gives(published=True, warfarin=1),
    eicu_stay().order(hicl=37792).order("LIPITOR", cancelled="Yes").gives(noac=1, statin=0),
    eicu_stay().order("heparin").order("aspirin", hour=2, ordered=30).gives(aspirin=0),
    eicu_stay().order("heparin").order("aspirin", hour=30, ordered=2).gives(aspirin=0),
)

stay = mimic_stay().procedure(INVASIVE, -2, 10).procedure(INVASIVE, 8, 30)
test_ventilation_is_merged_and_cut_at_the_window = expect(
    stay.gives(ventilated=1, ventilation_hours=24).but_not_in("carevue"),  # which has no spells
    stay.gives(window=6, ventilation_hours=6),
    stay.gives(window=6, published=True, ventilation_hours=30).but_not_in("carevue"),
    mimic_stay().procedure(INVASIVE, 25, 30).gives(ventilated=0, ventilation_hours=0),
)

test_a_charted_mode_holds_until_the_next_sign = expect(
    mimic_stay()
    .chart(MODE, "CMV/ASSIST", 2)
    .chart(DEVICE, "Face tent ", 7)
    .gives(ventilation_hours=5),
    mimic_stay().chart(MODE, "CMV/ASSIST", 2).procedure(EXTUBATION, 5).gives(ventilation_hours=3),
    mimic_stay().chart(MODE, "CMV/ASSIST", 2).gives(ventilation_hours=8),
    mimic_stay()
    .chart(MODE, "CPAP/PSV")
    .procedure(NONINVASIVE, 1, 5)
    .gives(ventilated=0, noninvasive_ventilation=1),
)

stay = eicu_stay().add(
    "respiratorycare",
    ventstartoffset=120,
    ventendoffset=0,
    airwaytype="Oral ETT",
    respcarestatusoffset=130,
)
mask = "pulmonary|ventilation and oxygenation|mechanical ventilation|non-invasive ventilation"
test_eicu_ventilation_ending_at_zero_and_masks_beneath_mechanical_ventilation = expect(
    stay.gives(ventilated=1, ventilation_hours=(1440 - 130) / 60),
    eicu_stay().treatment(mask).gives(ventilated=0, noninvasive_ventilation=1),
)

stay = mimic_stay().procedure(225802, 10, 40)
test_dialysis_is_treatment_and_not_equipment = expect(
    stay.gives(dialysis=1, crrt=1),
    stay.gives(window=6, dialysis=0),
    stay.gives(window=6, published=True, crrt=1),
    mimic_stay().procedure(224270, 1).gives(dialysis=0),
    eicu_stay().treatment("renal|dialysis|C V V H D").gives(dialysis=1, crrt=1),
    eicu_stay().cell("Dialysis (ml)|Out", 900, dialysistotal=-900).gives(dialysis=1, crrt=None),
    eicu_stay()
    .treatment("renal|dialysis|insertion of venous catheter for hemodialysis")
    .gives(dialysis=0),
)

stay = mimic_stay().operation("027034Z")
GRAFTS = "Additional APACHE  Information|Number of grafts performed|4"
eicu = eicu_stay(diagnosis="CABG with mitral valve repair").form(GRAFTS, hour=8)
test_operations = expect(
    mimic_stay().operation("3613", "3615").gives(cabg=1, grafts=4, valve_surgery=0),
    mimic_stay().operation("021209W", "02100Z9", "02RF08Z").gives(grafts=4, valve_surgery=1),
    mimic_stay().operation("3610").gives(cabg=1, grafts=None),
    mimic_stay().operation("3613", day=2).gives(cabg=0, grafts=0),
    stay.gives(window=6, pci=0),  # only its date is known, and that day ends at hour 12
    stay.gives(window=12, pci=1),
    eicu.gives(grafts=4, valve_surgery=1),
    eicu.gives(window=6, cabg=1, grafts=None),
)

test_a_drip_counts_if_it_ran_at_any_time_in_the_window = expect(
    mimic_stay().drip(NOREPINEPHRINE, 0.2, -9, -6.1).gives(vasopressor=0),
    mimic_stay().drip(NOREPINEPHRINE, 0.2, -9, -6).gives(vasopressor=1),
    mimic_stay().drip(NOREPINEPHRINE, 0.2, 24, 30).gives(vasopressor=1),
)

test_every_unit_of_dose = expect(
    *(
        eicu_stay(admissionweight=50).drip(f"Dopamine ({unit})", rate).gives(dopamine_max=2)
        for unit, rate in {
            "mcg/kg/min": "2",
            "mcg/kg/hr": "120",
            "mg/kg/min": ".002",
            "nanograms/kg/min": "2000",
            "mcg/min": "100",
            "mcg/hr": "6000",
            "mg/min": "0.1",
            "mg/hr": "6",
        }.items()
    ),
    eicu_stay().drip("Vasopressin (units/hr)", "2.4").gives(vasopressin_max=0.04),
    eicu_stay().drip("Vasopressin (units/min)", "0.04").gives(vasopressin_max=0.04),
    eicu_stay().drip("Dopamine (units/min)", "2").gives(dopamine_max=None),
)

most, more = eicu_stay(), eicu_stay()
for hour in range(1, 5):
    most.cell(CRYSTALLOID, 10000, hour)
    more.cell(CRYSTALLOID, 10001, hour)
test_over_forty_litres_in_a_day_is_not_believed = expect(
    most.gives(fluid_intake=40000), more.gives(fluid_intake=None)
)


def in_hospital_where_one_has_orders(stays):
    first = eicu_stay().order("heparin")
    for _ in range(stays - 1):
        other = eicu_stay(hospitalid=first.id)
        first.rows["patient"].append(other.patient)
    return first


test_a_hospital_supplies_a_table_if_one_stay_in_twenty_has_rows = expect(
    in_hospital_where_one_has_orders(20).gives(statin=0),
    in_hospital_where_one_has_orders(21).gives(statin=None),
)

test_an_order_that_was_stopped_before_it_was_due_never_began = expect(
    mimic_stay().order("Warfarin", hour=10, stop=3).gives(warfarin=0),
    eicu_stay().order("warfarin", hour=10, stop=3).gives(warfarin=0),
    eicu_stay().order("warfarin", hour=10, stop=0).gives(warfarin=1),
    eicu_stay().order(hicl=24859).gives(warfarin=0),  # tadalafil
)

test_every_valve_operation_counts = expect(
    mimic_stay().operation("X2RF032").gives(valve_surgery=1),
    eicu_stay(diagnosis="Valve, single; repair/replacement").gives(valve_surgery=1),
)

TRACHEOSTOMY = "Tracheostomy tube"
test_a_mode_that_serves_tubes_and_masks_goes_by_the_device = expect(
    mimic_stay().chart(MODE, "CPAP/PSV").chart(DEVICE, TRACHEOSTOMY).gives(ventilated=1),
    mimic_stay().chart(229314, "SPONT", 3).chart(DEVICE, TRACHEOSTOMY).gives(ventilated=1),
    mimic_stay().chart(DEVICE, TRACHEOSTOMY).gives(ventilated=0),
    mimic_stay()
    .chart(MODE, "CPAP/PSV")
    .chart(DEVICE, "Bipap mask ")
    .gives(ventilated=0, noninvasive_ventilation=1),
)

TUBE = "Intubated/oral ETT"
LISTED = "pulmonary|ventilation and oxygenation|mechanical ventilation"
copied = eicu_stay().treatment(LISTED).care_plan("Spontaneous - adequate", 6).treatment(LISTED, 16)
test_on_eicu_speech_or_oxygen_ends_ventilation_that_the_care_plan_still_shows = expect(
    eicu_stay().care_plan(TUBE).gcs(4, 5, 6, hour=7).gives(ventilation_hours=6),
    eicu_stay().care_plan(TUBE).ventilator("LPM O2", "4", 5).gives(ventilation_hours=4),
    eicu_stay()
    .ventilator("Plateau Pressure", "20")
    .gcs(4, 5, 6, hour=2)
    .gives(ventilation_hours=23),
    copied.gives(ventilation_hours=5),
    eicu_stay()
    .care_plan("Non-invasive ventilation")
    .gcs(4, 5, 6, hour=2)
    .lab("paO2", 90, hour=3)
    .lab("FiO2", 100, hour=3)
    .gives(sofa_respiration=4),
)

test_what_a_stay_does_not_record_is_unknown = expect(
    eicu_stay().nurse("Invasive BP Mean", "60").gives(sofa_cardiovascular=1, sofa_missing=6),
    eicu_stay().nurse("Invasive BP Mean", "60").drip("Insulin ()", "2").gives(sofa_missing=5),
    eicu_stay(diagnosis="Sepsis, pulmonary").gives(pci=None, dialysis=None, cabg=0, grafts=0),
    eicu_stay().treatment("renal|medications|insulin").gives(pci=0, dialysis=0, crrt=0),
    eicu_stay().treatment("renal|medications|insulin", hour=30).gives(pci=None, cabg=None),
)
