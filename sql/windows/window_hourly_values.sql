-- What became known in each hour of the longest window, and still stood when that hour ended.
-- known: after_window
WITH starts AS (
    SELECT stay_id, window_name, index_minute FROM window_hours WHERE hour = 0
),

findings AS (
    SELECT
        stay_id,
        measure AS name,
        minute,
        known_at(minute, known_minute) AS known_minute,
        replaced_minute,
        value
    FROM readings
    UNION ALL
    SELECT stay_id, 'gcs', minute, minute AS known_minute, set_aside_minute, gcs FROM coma_examinations
    UNION ALL
    SELECT stay_id, 'aki_stage', minute, known_minute, replaced_minute, stage FROM kidney_stages
),

placed AS (
    SELECT findings.*, starts.index_minute, hour_of(known_minute, starts.index_minute) AS hour
    FROM findings
    INNER JOIN starts USING (stay_id)
    WHERE minute >= starts.index_minute - 60 * $lookback_hours AND value IS NOT NULL
),

spells AS (
    SELECT stay_id, window_name, 'norepinephrine_equivalent' AS name, start_minute, end_minute, dose
    FROM window_equivalents
    UNION ALL
    SELECT stay_id, window_name, 'ventilated', start_minute, end_minute, 1
    FROM window_ventilation
    WHERE support = 'invasive'
)

SELECT
    stay_id,
    hour,
    name,
    CASE name
        WHEN 'gcs' THEN min(value) WHEN 'aki_stage' THEN max(value) ELSE exact_sum(value) / count(*)
    END AS value
FROM placed
WHERE stands_at(replaced_minute, index_minute + 60 * hour)
GROUP BY stay_id, hour, name
UNION ALL
SELECT stay_id, hours.hour, name, max(dose) AS value
FROM spells
INNER JOIN starts USING (stay_id, window_name)
CROSS JOIN generate_series(hour_of(start_minute, 0), hour_of(end_minute, 0)) AS hours (hour)
GROUP BY stay_id, hours.hour, name
