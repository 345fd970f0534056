-- The lowest, highest and mean reading of each measure.
SELECT
    stay_id,
    window_name,
    measure,
    min(value) AS lowest,
    max(value) AS highest,
    exact_sum(value) / count(*) AS mean
FROM window_measurements
GROUP BY stay_id, window_name, measure
