-- The first reading of each summarised measure in the window.
WITH chosen AS (
    SELECT stay_id, window_name, measure, avg(window_measurements.value) AS value
    FROM window_measurements
    INNER JOIN window_summaries USING (stay_id, window_name, measure)
    -- The same as =, but the join is several times as fast without the minute in its key.
    WHERE window_measurements.minute <= window_summaries.first_minute
    GROUP BY stay_id, window_name, measure
)

SELECT
    stay_id,
    window_name,
    max(CASE WHEN measure = $measure THEN value END) AS measure_first  -- $label, first [$unit]
FROM chosen
GROUP BY stay_id, window_name
