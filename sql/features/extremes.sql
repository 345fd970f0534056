-- The lowest, highest and mean of each summarised measure: a column that uses $measure is repeated.
-- With this many columns, CASE is several times as fast as FILTER.
SELECT
    stay_id,
    window_name,
    max(CASE WHEN measure = $measure THEN lowest END) AS measure_min,  -- $label, lowest [$unit]
    max(CASE WHEN measure = $measure THEN highest END) AS measure_max,  -- $label, highest [$unit]
    max(CASE WHEN measure = $measure THEN mean END) AS measure_mean  -- $label, mean [$unit]
FROM window_summaries
GROUP BY stay_id, window_name
