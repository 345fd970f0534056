-- Each hour's intake and urine, and the intake so far. A running row is shared among its hours, and what
-- is charted at time zero belongs to the first.
-- known: after_window
WITH entries AS (
    SELECT window_fluids.*, greatest(hour_of(end_minute, 0), 1) AS last_hour
    FROM window_fluids
    INNER JOIN window_hours USING (stay_id, window_name)
    WHERE window_hours.hour = 0 AND plausible AND kind IN ('intake', 'urine', 'irrigant')
),

shares AS (
    SELECT
        stay_id,
        hours.hour,
        kind,
        CASE
            WHEN end_minute > start_minute
                THEN
                    ml / (end_minute - start_minute)
                    * (least(end_minute, 60 * hour) - greatest(start_minute, 60 * (hour - 1)))
            ELSE ml
        END AS ml
    FROM entries
    CROSS JOIN generate_series(greatest(hour_of(start_minute, 0), 1), last_hour) AS hours (hour)
),

sums AS (
    SELECT
        stay_id,
        hour,
        exact_sum(CASE WHEN kind = 'intake' THEN ml END) AS intake,
        exact_sum(CASE kind WHEN 'urine' THEN ml WHEN 'irrigant' THEN -ml END) AS urine
    FROM shares
    GROUP BY stay_id, hour
)

SELECT
    stay_id,
    window_hours.window_name,
    hour,
    rounded(sum(sums.intake) OVER (PARTITION BY stay_id ORDER BY hour), 3) AS cumulative_intake,
    CASE WHEN sums.urine >= 0 THEN sums.urine END AS urine
FROM window_hours
LEFT JOIN sums USING (stay_id, hour)
