"""Kawasaki disease among children with fever.

The size, the event rate and the ten drivers follow the paper that the `kawasaki` study carries
out, and each driver's median is near the value at which the paper saw its effect change sign. The
other columns are ordinary paediatric tests. The paper has no external centre; these two are added.
"""

from cohortwise.synthetic.draws import normal, skewed
from cohortwise.synthetic.examples.patient_table import Centre, ExampleStudy, Finding, Quantity

KAWASAKI = ExampleStudy(
    name="kawasaki",
    outcome="kawasaki_disease",
    intercept=1.8,
    centres=(
        Centre("kawasaki", 3650, "K"),
        Centre("kawasaki_external_1", 400, "KA", intercept=-0.8, slope=0.8, case_mix=-0.1),
        Centre("kawasaki_external_2", 250, "KB", intercept=0.4, slope=0.7, case_mix=0.05),
    ),
    columns={
        "age_months": Quantity(skewed(32, 0.8), effect=-2.2, missing=0, limits=(1, 144)),
        "male": Finding(0.59),
        "crp": Quantity(skewed(38, 0.9, 1), effect=1.3),
        "esr": Quantity(skewed(45, 0.5), effect=1.3, missing=0.06, follows=("crp", 0.4)),
        "procalcitonin": Quantity(skewed(0.45, 1.2, 2), 1.1, missing=0.08, follows=("crp", 0.3)),
        "fibrinogen": Quantity(skewed(4.8, 0.28, 2), 1.9, missing=0.05, follows=("crp", 0.35)),
        "d_dimer": Quantity(skewed(0.3, 0.9, 2), effect=1.0, missing=0.05),
        "albumin": Quantity(normal(37.4, 4.2, 1), effect=-1.1, follows=("crp", -0.25)),
        "ifn_gamma": Quantity(skewed(3.2, 1.0, 1), effect=-1.8, missing=0.1),
        "il_10": Quantity(skewed(15, 0.95, 1), effect=1.0, missing=0.1),
        "il_2": Quantity(skewed(2.4, 0.45, 1), missing=0.1),
        "il_4": Quantity(skewed(2.3, 0.4, 1), missing=0.1),
        "il_6": Quantity(skewed(48, 1.2, 1), missing=0.1, follows=("crp", 0.45)),
        "tnf_alpha": Quantity(skewed(2.1, 0.6, 1), missing=0.1),
        "wbc": Quantity(skewed(12.4, 0.4, 2), missing=0),
        "neutrophils": Quantity(skewed(7.1, 0.6, 2), missing=0, follows=("wbc", 0.85)),
        "lymphocytes": Quantity(skewed(3.3, 0.55, 2), missing=0, follows=("wbc", 0.35)),
        "monocytes": Quantity(skewed(0.85, 0.5, 2), missing=0, follows=("wbc", 0.45)),
        "eosinophils": Quantity(skewed(0.16, 1.1, 2), missing=0),
        "basophils": Quantity(skewed(0.16, 0.6, 2), effect=1.4, missing=0),
        "rbc": Quantity(normal(4.2, 0.4, 2), missing=0),
        "hemoglobin": Quantity(normal(113, 11), missing=0, follows=("rbc", 0.5)),
        "hematocrit": Quantity(normal(34.2, 3.2, 1), missing=0, follows=("hemoglobin", 0.95)),
        "mcv": Quantity(normal(81, 4.5, 1), missing=0),
        "mchc": Quantity(normal(331, 11), missing=0),
        "rdw": Quantity(skewed(13, 0.08, 1), missing=0),
        "platelets": Quantity(skewed(330, 0.35), missing=0, follows=("wbc", 0.3)),
        "mpv": Quantity(normal(9.5, 0.9, 1), follows=("platelets", -0.3)),
        "alt": Quantity(skewed(26, 0.95)),
        "ast": Quantity(skewed(38, 0.6), follows=("alt", 0.72)),
        "ggt": Quantity(skewed(20, 0.95), follows=("alt", 0.5)),
        "alp": Quantity(skewed(180, 0.33)),
        "total_bilirubin": Quantity(skewed(6, 0.55, 1)),
        "globulin": Quantity(normal(25, 4.5, 1), follows=("age_months", 0.4)),
        "prealbumin": Quantity(skewed(85, 0.4), missing=0.04, follows=("albumin", 0.45)),
        "ldh": Quantity(skewed(320, 0.33), follows=("ast", 0.4)),
        "ck_mb": Quantity(skewed(24, 0.5), missing=0.04),
        "creatinine": Quantity(skewed(28, 0.28), follows=("age_months", 0.5)),
        "urea": Quantity(skewed(3.1, 0.35, 2)),
        "sodium": Quantity(normal(136, 2.8)),
        "potassium": Quantity(normal(4.1, 0.5, 1)),
        "triglycerides": Quantity(skewed(1.25, 0.4, 2), missing=0.07),
        "cholesterol": Quantity(normal(3.4, 0.7, 2), missing=0.07),
        "pt": Quantity(normal(12.3, 1.0, 1), missing=0.05),
        "aptt": Quantity(skewed(31, 0.15, 1), missing=0.05),
        "igg": Quantity(skewed(7.5, 0.4, 2), missing=0.15, follows=("globulin", 0.55)),
        "ferritin": Quantity(skewed(170, 0.75), missing=0.38, follows=("crp", 0.3)),
        "nt_probnp": Quantity(skewed(320, 1.3), missing=0.46),
    },
)
