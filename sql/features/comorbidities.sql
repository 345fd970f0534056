-- The papers' comorbidities. An eICU stay with no history or problem list yet has them unknown.
SELECT
    stay_id,
    window_name,
    has_condition('myocardial_infarction') AS myocardial_infarction,  -- Myocardial infarction
    has_condition('heart_failure') AS heart_failure,  -- Heart failure
    has_condition('peripheral_vascular_disease')
        AS peripheral_vascular_disease,  -- Peripheral vascular disease
    has_condition('cerebrovascular_disease')
        AS cerebrovascular_disease,  -- Cerebrovascular disease
    has_condition('renal_disease') AS renal_disease,  -- Renal disease
    has_condition('copd') AS copd,  -- COPD
    has_condition('atrial_fibrillation') AS atrial_fibrillation,  -- Atrial fibrillation
    has_condition('hypertension') AS hypertension,  -- Hypertension
    has_condition('ckd') AS ckd,  -- Chronic kidney disease
    has_condition('chronic_dialysis') AS chronic_dialysis,  -- Long-term dialysis
    has_condition('cardiac_arrest') AS cardiac_arrest,  -- Cardiac arrest
    seen(condition IN ('diabetes_without_cc', 'diabetes_with_cc'), condition = 'assessed')
        AS diabetes,  -- Diabetes
    seen(condition = 'acs' AND origin <> 'earlier_admission', condition = 'assessed')
        AS acs,  -- Acute coronary syndrome in this admission
    max(CASE WHEN starts_with(condition, 'ckd_stage_') THEN CAST(right(condition, 1) AS INTEGER) END)
        AS ckd_stage_coded  -- CKD stage as recorded
FROM window_conditions
GROUP BY stay_id, window_name
