-- The text in which conditions and procedures are noted.
SELECT linked_id, evidence, entry, codes, entry_offset, principal
FROM problems
UNION ALL
SELECT
    pasthistory.patientunitstayid AS linked_id,
    'history' AS evidence,
    pasthistory.pasthistorypath AS entry,
    NULL AS codes,
    greatest(pasthistory.pasthistoryoffset, pasthistory.pasthistoryenteredoffset) AS entry_offset,
    FALSE AS principal
FROM pasthistory
INNER JOIN linked_stays ON pasthistory.patientunitstayid = linked_stays.linked_id
WHERE pasthistory.pasthistorypath NOT LIKE '%/Cancer-Primary Site/none'
UNION ALL
SELECT linked_id, 'treatment', treatment.treatmentstring, NULL, treatment.treatmentoffset, FALSE
FROM treatment
INNER JOIN linked_stays ON treatment.patientunitstayid = linked_stays.linked_id
UNION ALL
SELECT linked_id, 'admission_form', admitdxpath, NULL, admitdxenteredoffset, FALSE
FROM admissiondx
INNER JOIN linked_stays ON admissiondx.patientunitstayid = linked_stays.linked_id
