-- The conditions of the Charlson index, by Quan's codes, and its points for age.
SELECT
    stay_id,
    window_name,
    CASE
        WHEN age < 50 THEN 0
        WHEN age < 60 THEN 1
        WHEN age < 70 THEN 2
        WHEN age < 80 THEN 3
        WHEN age >= 80 THEN 4
    END AS charlson_age_score,  -- Charlson: age [points]
    has_condition('myocardial_infarction')
        AS charlson_myocardial_infarct,  -- Charlson: myocardial infarction
    has_condition('heart_failure')
        AS charlson_congestive_heart_failure,  -- Charlson: heart failure
    has_condition('peripheral_vascular_disease')
        AS charlson_peripheral_vascular_disease,  -- Charlson: peripheral vascular disease
    has_condition('cerebrovascular_disease')
        AS charlson_cerebrovascular_disease,  -- Charlson: cerebrovascular disease
    has_condition('dementia') AS charlson_dementia,  -- Charlson: dementia
    has_condition('chronic_pulmonary_disease')
        AS charlson_chronic_pulmonary_disease,  -- Charlson: chronic lung disease
    has_condition('rheumatic_disease')
        AS charlson_rheumatic_disease,  -- Charlson: rheumatic disease
    has_condition('peptic_ulcer_disease')
        AS charlson_peptic_ulcer_disease,  -- Charlson: peptic ulcer
    has_condition('mild_liver_disease')
        AS charlson_mild_liver_disease,  -- Charlson: mild liver disease
    has_condition('diabetes_without_cc')
        AS charlson_diabetes_without_cc,  -- Charlson: diabetes without complications
    has_condition('diabetes_with_cc')
        AS charlson_diabetes_with_cc,  -- Charlson: diabetes with complications
    has_condition('paraplegia') AS charlson_paraplegia,  -- Charlson: hemiplegia or paraplegia
    has_condition('renal_disease') AS charlson_renal_disease,  -- Charlson: renal disease
    has_condition('malignant_cancer') AS charlson_malignant_cancer,  -- Charlson: malignancy
    has_condition('severe_liver_disease')
        AS charlson_severe_liver_disease,  -- Charlson: moderate or severe liver disease
    has_condition('metastatic_solid_tumor')
        AS charlson_metastatic_solid_tumor,  -- Charlson: metastatic tumour
    has_condition('aids') AS charlson_aids  -- Charlson: AIDS
FROM window_stays
LEFT JOIN window_conditions USING (stay_id, window_name)
GROUP BY stay_id, window_name, age
