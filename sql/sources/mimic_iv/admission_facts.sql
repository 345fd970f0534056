-- Whether the admission was planned, and when it came under a surgical service.
SELECT
    icustays.stay_id,
    'surgical' AS fact,
    min(minutes_between(icustays.intime, services.transfertime)) AS known_minute
FROM icustays
INNER JOIN services ON icustays.hadm_id = services.hadm_id
WHERE services.curr_service LIKE '%SURG' OR services.curr_service = 'ORTHO'
GROUP BY icustays.stay_id
UNION ALL
SELECT icustays.stay_id, 'planned' AS fact, 0 AS known_minute
FROM icustays
INNER JOIN admissions ON icustays.hadm_id = admissions.hadm_id
WHERE admissions.admission_type IN ('ELECTIVE', 'SURGICAL SAME DAY ADMISSION')
