-- A column that uses $measure is repeated for each summarised measure of codes/measures.csv.
SELECT
    stay_id,
    window_name,
    max(lowest) FILTER (WHERE measure = $measure) AS measure_min,  -- $label, lowest [$unit]
    max(highest) FILTER (WHERE measure = $measure) AS measure_max,  -- $label, highest [$unit]
    max(mean) FILTER (WHERE measure = $measure) AS measure_mean  -- $label, mean [$unit]
FROM window_summaries
GROUP BY stay_id, window_name
