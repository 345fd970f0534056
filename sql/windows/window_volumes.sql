-- Total volumes. No rows means unknown, not zero; but once input is charted, no row of another kind
-- of input means that none was given. `losses` are drains, the gut, and the net removal by dialysis.
WITH totals AS (
    SELECT
        stay_id,
        window_name,
        exact_sum(CASE WHEN kind = 'intake' THEN ml END) AS intake,
        exact_sum(CASE WHEN kind = 'theatre' THEN ml END) AS theatre,
        exact_sum(CASE WHEN kind = 'blood' THEN ml END) AS blood,
        exact_sum(CASE kind WHEN 'other_output' THEN ml WHEN 'circuit' THEN -ml ELSE 0 END) AS losses
    FROM window_fluids
    WHERE plausible
    GROUP BY stay_id, window_name
),

judged AS (
    SELECT
        totals.*,
        totals.intake <= measures.high
        * greatest((stay_windows.end_minute - stay_windows.index_minute) / 1440, 1) AS plausible
    FROM totals
    INNER JOIN stay_windows
        ON totals.stay_id = stay_windows.stay_id AND totals.window_name = stay_windows.window_name
    INNER JOIN measures ON measures.measure = 'daily_intake'
)

SELECT
    stay_id,
    window_name,
    judged.plausible,
    CASE WHEN judged.plausible THEN judged.intake END AS intake,
    judged.theatre,
    judged.blood,
    CASE WHEN $balance_of_urine_only THEN 0 ELSE judged.losses END AS losses,
    window_urine.urine,
    window_urine.urine_per_day
FROM judged
LEFT JOIN window_urine USING (stay_id, window_name)
