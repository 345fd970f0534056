-- The first time that each unit stay lists a problem, and its admission diagnosis, which says why the
-- patient came and so is known on arrival.
SELECT
    diagnosis.patientunitstayid AS linked_id,
    'problem_list' AS evidence,
    diagnosis.diagnosisstring AS entry,
    diagnosis.icd9code AS codes,
    min(diagnosis.diagnosisoffset) AS entry_offset,
    diagnosis.diagnosispriority = 'Primary' AS principal
FROM diagnosis
INNER JOIN linked_stays ON diagnosis.patientunitstayid = linked_stays.linked_id
GROUP BY
    diagnosis.patientunitstayid, diagnosis.diagnosisstring, diagnosis.icd9code,
    diagnosis.diagnosispriority = 'Primary'
UNION ALL
SELECT
    patient.patientunitstayid AS linked_id,
    'admission_diagnosis' AS evidence,
    patient.apacheadmissiondx AS entry,
    NULL AS codes,
    0 AS entry_offset,
    TRUE AS principal
FROM patient
INNER JOIN linked_stays ON patient.patientunitstayid = linked_stays.linked_id
WHERE patient.apacheadmissiondx IS NOT NULL
