-- The first time that each unit stay notes a problem, a piece of history or an admission diagnosis.
-- The admission diagnosis says why the patient came, so it is known on arrival.
SELECT
    patientunitstayid AS part_id,
    'problem_list' AS evidence,
    diagnosisstring AS entry,
    icd9code AS codes,
    min(diagnosisoffset) AS entry_offset
FROM diagnosis
GROUP BY patientunitstayid, diagnosisstring, icd9code
UNION ALL
SELECT
    patientunitstayid AS part_id,
    'history' AS evidence,
    pasthistorypath AS entry,
    NULL AS codes,
    min(greatest(pasthistoryoffset, pasthistoryenteredoffset)) AS entry_offset
FROM pasthistory
WHERE pasthistorypath NOT LIKE '%/Cancer-Primary Site/none'
GROUP BY patientunitstayid, pasthistorypath
UNION ALL
SELECT
    patientunitstayid AS part_id,
    'admission_diagnosis' AS evidence,
    apacheadmissiondx AS entry,
    NULL AS codes,
    0 AS entry_offset
FROM patient
WHERE apacheadmissiondx IS NOT NULL
