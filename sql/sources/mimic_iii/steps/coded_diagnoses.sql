SELECT subject_id, hadm_id, seq_num, 9 AS icd_version, icd9_code AS icd_code
FROM diagnoses_icd
WHERE icd9_code IS NOT NULL
