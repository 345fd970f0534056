-- The diagnosis codes that the database holds.
SELECT DISTINCT icd_version, icd_code
FROM diagnoses_icd
