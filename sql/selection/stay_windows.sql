-- One row for each stay of the cohort and each window, with the limits that every feature obeys.
WITH ends AS (
    SELECT stay_id, greatest(max(end_minute), 0) AS end_minute
    FROM stay_parts
    INNER JOIN members USING (stay_id)
    GROUP BY stay_id
),

limits AS (
    SELECT
        ends.stay_id,
        windows.window_name,
        ends.end_minute AS stay_end_minute,
        coalesce(windows.minutes, ends.end_minute) AS end_minute
    FROM ends
    CROSS JOIN windows
)

SELECT
    limits.stay_id,
    limits.window_name,
    -60 * $lookback_hours AS start_minute,
    limits.end_minute,
    -- As published, diagnoses, drugs and procedures count whenever in the admission they came.
    CASE WHEN $as_published THEN 1e9 ELSE limits.end_minute END AS history_minute,
    CASE
        WHEN $as_published THEN limits.stay_end_minute
        ELSE max(least(parts.end_minute, limits.end_minute))
    END AS ventilation_minute,
    greatest(max(least(parts.end_minute, limits.end_minute)), 0) AS observed_minutes,
    coalesce(max(parts.end_minute) > limits.end_minute, FALSE) AS still_in_unit
FROM limits
INNER JOIN stay_parts AS parts
    ON limits.stay_id = parts.stay_id AND limits.end_minute >= parts.start_minute
GROUP BY limits.stay_id, limits.window_name, limits.end_minute, limits.stay_end_minute
