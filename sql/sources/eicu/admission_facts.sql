-- Whether the admission was surgical or planned, from where the patient came and from the admission
-- form, which can be filled in many hours later.
SELECT patientunitstayid AS stay_id, 'surgical' AS fact, 0 AS known_minute
FROM patient
WHERE unitadmitsource IN ('Operating Room', 'Recovery Room', 'PACU') OR apacheadmissiondx LIKE 'CABG%'
UNION ALL
SELECT
    patientunitstayid AS stay_id,
    CASE WHEN admitdxpath LIKE '%|Elective|Yes' THEN 'planned' ELSE 'surgical' END AS fact,
    admitdxenteredoffset AS known_minute
FROM admissiondx
WHERE admitdxpath LIKE '%|Elective|Yes' OR admitdxpath LIKE '%|All Diagnosis|Operative|%'
