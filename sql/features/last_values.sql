-- The last reading of each summarised measure in the window.
-- only with: last_values
-- parameter: last_values = false; Each measure also gets its last value in the window
WITH chosen AS (
    SELECT stay_id, window_name, measure, avg(value) AS value
    FROM window_measurements
    INNER JOIN (
        SELECT stay_id, window_name, measure, last_minute AS minute FROM window_summaries
    ) AS ends USING (stay_id, window_name, measure, minute)
    GROUP BY stay_id, window_name, measure
)

SELECT
    stay_id,
    window_name,
    max(CASE WHEN measure = $measure THEN value END) AS measure_last  -- $label, last [$unit]
FROM chosen
GROUP BY stay_id, window_name
