-- What kind of admission it was, from where the patient came and from the admission form, which can
-- be filled in many hours later. A stay's treatments are listed once any is noted.
WITH operated AS (
    SELECT patientunitstayid AS stay_id, 0 AS known_minute
    FROM patient
    WHERE
        unitadmitsource IN ('Operating Room', 'Recovery Room', 'PACU') OR apacheadmissiondx LIKE 'CABG%'
    UNION ALL
    SELECT patientunitstayid AS stay_id, admitdxenteredoffset AS known_minute
    FROM admissiondx
    WHERE admitdxpath LIKE '%|All Diagnosis|Operative|%'
),

facts AS (
    SELECT operated.stay_id, kinds.fact, operated.known_minute
    FROM operated
    CROSS JOIN (VALUES ('surgical'), ('postoperative')) AS kinds (fact)
    UNION ALL
    SELECT patientunitstayid, 'planned', admitdxenteredoffset
    FROM admissiondx
    WHERE admitdxpath LIKE '%|Elective|Yes'
    UNION ALL
    SELECT stay_id, 'kidneys_followed', 0 FROM chart_periods
    UNION ALL
    SELECT stay_id, 'treatments_listed', min(minute) FROM treatment_rows GROUP BY stay_id
    UNION ALL
    SELECT records.stay_id, 'reason_given', greatest(records.shift, 0)
    FROM problems
    INNER JOIN records ON problems.linked_id = records.linked_id
    WHERE problems.evidence = 'admission_diagnosis'
)

SELECT stay_id, fact, 0 AS minute, known_minute
FROM facts
