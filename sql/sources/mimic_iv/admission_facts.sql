-- Whether the admission was planned, and when it came under a surgical service. As in SAPS-II, a
-- surgical spell that ended over a week before the ICU does not count.
WITH spells AS (
    SELECT
        icustays.stay_id,
        services.curr_service,
        minutes_between(icustays.intime, services.transfertime) AS start_minute,
        lead(minutes_between(icustays.intime, services.transfertime)) OVER (
            PARTITION BY icustays.stay_id ORDER BY services.transfertime, services.curr_service
        ) AS end_minute
    FROM icustays
    INNER JOIN services ON icustays.hadm_id = services.hadm_id
)

SELECT stay_id, 'surgical' AS fact, start_minute AS known_minute
FROM spells
WHERE (curr_service LIKE '%SURG' OR curr_service = 'ORTHO') AND coalesce(end_minute, 0) >= -7 * 1440
UNION ALL
SELECT icustays.stay_id, 'planned' AS fact, 0 AS known_minute
FROM icustays
INNER JOIN admissions ON icustays.hadm_id = admissions.hadm_id
WHERE admissions.admission_type IN ('ELECTIVE', 'SURGICAL SAME DAY ADMISSION')
