SELECT hadm_id, seq_num, 9 AS icd_version, icd9_code AS icd_code
FROM procedures_icd
