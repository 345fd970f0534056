-- Treatments, timed by when they were noted.
SELECT
    records.stay_id,
    treatment.treatmentoffset + records.shift AS minute,
    treatment.treatmentstring AS entry
FROM treatment
INNER JOIN records ON treatment.patientunitstayid = records.linked_id
WHERE treatment.treatmentoffset BETWEEN records.from_offset AND records.to_offset
