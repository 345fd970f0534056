-- The lowest, highest and mean reading of each measure, and when its first and last were taken.
SELECT
    stay_id,
    window_name,
    measure,
    min(value) AS lowest,
    max(value) AS highest,
    exact_sum(value) / count(*) AS mean,
    min(minute) AS first_minute,
    max(minute) AS last_minute
FROM window_measurements
GROUP BY stay_id, window_name, measure
