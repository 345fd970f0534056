-- The stays, with their units named as in MIMIC-IV. CSRU is the cardiac surgical unit.
SELECT
    icustay_id AS stay_id,
    subject_id,
    hadm_id,
    intime,
    outtime,
    '(' || replace(first_careunit, 'CSRU', 'CVICU') || ')' AS first_careunit,
    coalesce(dbsource = 'carevue', FALSE) AS in_carevue
FROM icustays
