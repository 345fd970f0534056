-- The text in which conditions and procedures are noted.
SELECT part_id, evidence, entry, codes, entry_offset
FROM problems
UNION ALL
SELECT
    pasthistory.patientunitstayid AS part_id,
    'history' AS evidence,
    pasthistory.pasthistorypath AS entry,
    NULL AS codes,
    greatest(pasthistory.pasthistoryoffset, pasthistory.pasthistoryenteredoffset) AS entry_offset
FROM pasthistory
INNER JOIN parts ON pasthistory.patientunitstayid = parts.part_id
WHERE pasthistory.pasthistorypath NOT LIKE '%/Cancer-Primary Site/none'
UNION ALL
SELECT parts.part_id, 'treatment', treatment.treatmentstring, NULL, treatment.treatmentoffset
FROM treatment
INNER JOIN parts ON treatment.patientunitstayid = parts.part_id
UNION ALL
SELECT parts.part_id, 'admission_form', admissiondx.admitdxpath, NULL, admissiondx.admitdxenteredoffset
FROM admissiondx
INNER JOIN parts ON admissiondx.patientunitstayid = parts.part_id
