-- The hours, from ICU admission, through which each abnormal finding counts towards SOFA: from when it
-- is known until 24 h after it was taken or the drug stopped, unless it is replaced before then. A GCS
-- also stands until the next one that is not set aside. Spells of the same points do not overlap.
-- reads only the measures: mbp, platelets, bilirubin_total, creatinine
WITH findings AS (
    SELECT
        stay_id,
        measure AS input,
        value,
        minute,
        known_at(minute, known_minute) AS known_minute,
        replaced_minute
    FROM readings
    WHERE measure IN ('mbp', 'platelets', 'bilirubin_total', 'creatinine')
    UNION ALL
    SELECT
        stay_id, CASE WHEN supported THEN 'supported_pao2fio2' ELSE 'pao2fio2' END, ratio, minute,
        known_minute, replaced_minute
    FROM blood_gases
    UNION ALL
    SELECT stay_id, drug, scored_dose(dose, dose_above), end_minute, known_minute, NULL
    FROM doses
    WHERE continuous
    UNION ALL
    SELECT stay_id, 'urine_per_day', rounded(24 * over_24h, 6), minute, minute AS known_minute, NULL
    FROM urine_rates
    WHERE over_24h IS NOT NULL
    UNION ALL
    SELECT
        stay_id, 'gcs', gcs,
        greatest(
            minute,
            coalesce(
                min(minute) OVER (
                    PARTITION BY stay_id ORDER BY minute
                    RANGE BETWEEN 0.001 FOLLOWING AND UNBOUNDED FOLLOWING
                ),
                1e9
            ) - 1440
        ),
        minute, set_aside_minute
    FROM coma_examinations
    WHERE gcs IS NOT NULL AND stands_at(set_aside_minute, minute) AND minute >= -60 * $lookback_hours
),

scored AS (
    SELECT
        stay_id,
        sofa_organ(input) AS organ,
        sofa_points(input, value) AS points,
        hour_of(known_minute, 0) AS first_hour,
        hour_of(least(minute + 1440, replaced_minute), 0) - 1 AS last_hour
    FROM findings
    WHERE minute >= -60 * $lookback_hours
),

merged AS (
    SELECT stay_id, organ, points, first_hour, max(last_hour) AS last_hour
    FROM scored
    WHERE points > 0
    GROUP BY stay_id, organ, points, first_hour
)

SELECT
    stay_id,
    organ,
    points,
    first_hour,
    least(max(last_hour) OVER in_order, lead(first_hour) OVER in_order - 1) AS last_hour
FROM merged
WINDOW in_order AS (PARTITION BY stay_id, organ, points ORDER BY first_hour)
