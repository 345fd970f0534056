-- Total volumes. No rows means unknown, not zero. Bladder irrigant comes out with the urine and is
-- taken off; if that leaves less than nothing, the urine is unknown. The scores' bands are in mL a
-- day, so urine is also scaled to the time observed, if that is at least an hour.
WITH totals AS (
    SELECT
        stay_id,
        window_name,
        exact_sum(CASE WHEN kind = 'intake' THEN ml END) AS intake,
        exact_sum(CASE WHEN kind = 'theatre' THEN ml END) AS theatre,
        exact_sum(CASE WHEN kind = 'blood' THEN ml END) AS blood,
        exact_sum(CASE WHEN kind = 'urine' THEN ml END)
        - coalesce(exact_sum(CASE WHEN kind = 'irrigant' THEN ml END), 0) AS urine,
        max(end_minute) FILTER (WHERE kind = 'urine') AS last_urine_minute
    FROM window_fluids
    WHERE plausible
    GROUP BY stay_id, window_name
),

judged AS (
    SELECT
        totals.*,
        greatest(stay_windows.observed_minutes, totals.last_urine_minute) AS urine_minutes,
        totals.intake <= measures.high * greatest(stay_windows.end_minute / 1440, 1) AS plausible
    FROM totals
    INNER JOIN stay_windows
        ON totals.stay_id = stay_windows.stay_id AND totals.window_name = stay_windows.window_name
    INNER JOIN measures ON measures.measure = 'daily_intake'
)

SELECT
    stay_id,
    window_name,
    plausible,
    CASE WHEN plausible THEN intake END AS intake,
    theatre,
    blood,
    CASE WHEN urine >= 0 THEN urine END AS urine,
    CASE
        WHEN urine >= 0 AND urine_minutes >= 60 THEN rounded(urine * 1440 / urine_minutes, 6)
    END AS urine_per_day
FROM judged
