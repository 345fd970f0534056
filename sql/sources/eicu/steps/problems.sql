-- The first time that each unit stay lists a problem, and its admission diagnosis, which says why the
-- patient came and so is known on arrival.
SELECT
    diagnosis.patientunitstayid AS part_id,
    'problem_list' AS evidence,
    diagnosis.diagnosisstring AS entry,
    diagnosis.icd9code AS codes,
    min(diagnosis.diagnosisoffset) AS entry_offset
FROM diagnosis
INNER JOIN parts ON diagnosis.patientunitstayid = parts.part_id
GROUP BY diagnosis.patientunitstayid, diagnosis.diagnosisstring, diagnosis.icd9code
UNION ALL
SELECT
    patient.patientunitstayid AS part_id,
    'admission_diagnosis' AS evidence,
    patient.apacheadmissiondx AS entry,
    NULL AS codes,
    0 AS entry_offset
FROM patient
INNER JOIN parts ON patient.patientunitstayid = parts.part_id
WHERE patient.apacheadmissiondx IS NOT NULL
