from support.cases import expect
from support.charts import eicu_stay, mimic_stay

SALINE, CITRATE, HEART_RATE = 225158, 227529, 220045
FOLEY, VOID, CHEST_TUBE, THEATRE_URINE, ULTRAFILTRATE = 226559, 226560, 226588, 226627, 226457
CRYSTALLOID, TOTAL = "Intake (ml)|Crystalloids (ml)|NS", "Intake (ml)|Crystalloids (ml)|TOTAL IN"
URINE = "Output (ml)|Urine"

drained = mimic_stay().infusion(SALINE, 3000, 1).output(FOLEY, 1000).output(CHEST_TUBE, 700)
drained.output(THEATRE_URINE, 400)
filtered = mimic_stay().infusion(SALINE, 2000, 1).output(FOLEY, 0).infusion(CITRATE, 4000, 1, 20)
other = eicu_stay().cell(CRYSTALLOID, 3000).cell(URINE, 1000).cell("Output (ml)|Chest Tube", 700)
other.cell("Dialysis (ml)|Out", 1500).cell("Dialysis (ml)|In", 500).cell(
    "Output (ml)|TOTAL OUT", 1700
)
test_the_balance_takes_off_drains_and_dialysis = expect(
    drained.gives(fluid_balance=1300),
    drained.gives(published=True, fluid_balance=2000),
    filtered.chart(ULTRAFILTRATE, 7000).gives(fluid_intake=2000, fluid_balance=-1000),
    other.gives(fluid_balance=300),
)

stay = mimic_stay().chart(HEART_RATE, 80, hour=4.7).output(THEATRE_URINE, 400, 4.5)
test_time_in_theatre_makes_no_oliguria = expect(
    # 150 mL in 78 minutes is 2,769 mL a day.
    stay.output(FOLEY, 150, 5.5).gives(window=6, urine_output=150, oasis_urineoutput_score=0),
    stay.gives(window=6, published=True, oasis_urineoutput_score=10),
)

unknown = {"urine_output": None, "sofa_renal": None}
test_voids_that_were_counted_are_no_volume = expect(
    eicu_stay().cell(URINE, 1).cell(URINE, 1, 10).cell(URINE, 2, 20).gives(**unknown),
    eicu_stay().cell(URINE, 300).cell("Output (ml)|Urine Count", 3, 12).gives(**unknown),
    eicu_stay().cell(URINE, 1).cell(URINE, 1500, 12).gives(urine_output=1500, sofa_renal=0),
    eicu_stay().cell("Output (ml)|URINE CATHETER", 3).gives(urine_output=3, sofa_renal=4),
)

test_a_few_voids_do_not_show_oliguria = expect(
    eicu_stay().cell(URINE, 200).cell(URINE, 100, 20).gives(urine_output=300, sofa_renal=None),
    mimic_stay().output(VOID, 200).gives(urine_output=200, sofa_renal=None),
    eicu_stay().cell(URINE, 200, 8).cell(URINE, 100, 20).gives(sofa_renal=3),
    eicu_stay().cell(URINE, 1800, 20).gives(sofa_renal=0),
)

irrigated = eicu_stay()
for hour in range(1, 16):
    irrigated.cell("Output (ml)|Urinary Catheter Output: Indwelling", 6000, hour)
test_over_twenty_litres_of_urine_in_a_day_is_not_believed = expect(irrigated.gives(**unknown))

CATHETERS = ["Urethral Catheter", "Urethal Catheter", "3 Way Foley", "True Urine", "Straight  cath"]
CATHETERS += ["Intermittent/Straight Cath (mL)", "urinary output 7AM-7PM", "Urine, L neph:"]
CATHETERS += ["condome cath urine", "Suprapubic Urine Output", "Adjusted total UO NOC end shift"]
test_urine_is_found_under_the_full_databases_labels_and_counted_once = expect(
    *(
        eicu_stay()
        .cell(URINE, 150)
        .cell(f"Output (ml)|{label}", 1800, 12)
        .gives(urine_output=1950, sofa_renal=0)
        for label in CATHETERS
    ),
    eicu_stay().cell(URINE, 900).cell("Output (ml)|Foley", 900).gives(urine_output=900),
)

totals = eicu_stay().cell(TOTAL, 2500, 7).cell(TOTAL, 1000, 19).cell(TOTAL, 900, 31)
mixed = eicu_stay().cell(CRYSTALLOID, 400, 2).cell(TOTAL, 1000, 8).cell(CRYSTALLOID, 300, 9)
test_a_shifts_total_adds_what_its_cells_do_not = expect(
    totals.gives(fluid_intake=3500, blood_products=0),
    totals.gives(window=12, fluid_intake=2500),
    mixed.gives(fluid_intake=1300),
    mixed.gives(window=6, fluid_intake=400),
    # A whole day's total reaches back into theatre or the ward.
    eicu_stay()
    .cell("Intake (ml)|Generic Intake (ml)|24 HR TOTAL INTAKE  0700-0659", 3333, 10)
    .gives(fluid_intake=None),
)
