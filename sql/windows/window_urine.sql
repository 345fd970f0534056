-- Urine, and its rate in mL a day for the scores' bands. Bladder irrigant comes out with the urine and
-- is taken off; if that leaves less than nothing, the urine is unknown.
-- A low total shows oliguria only if the urine was collected. So its rate is unknown if some voids
-- were only counted, and so is the total unless there is a catheter. Without one, the rate is also
-- unknown if there is one entry, or a gap of over 12 h.
-- The rate is taken from the patient's arrival from theatre, and over at least an hour.
WITH arrivals AS (
    SELECT
        stay_windows.stay_id,
        stay_windows.window_name,
        max(facts.known_minute - stay_windows.index_minute) AS minute
    FROM admission_facts AS facts
    INNER JOIN stay_windows ON facts.stay_id = stay_windows.stay_id
    WHERE
        facts.fact = 'arrived'
        AND facts.minute <= stay_windows.index_minute
        AND facts.known_minute BETWEEN stay_windows.index_minute AND stay_windows.end_minute
        AND NOT $plain_urine_rate
    GROUP BY stay_windows.stay_id, stay_windows.window_name
),

entries AS (
    SELECT
        window_fluids.*,
        end_minute
        - coalesce(lag(end_minute) OVER (PARTITION BY stay_id, window_name ORDER BY end_minute), 0)
            AS gap
    FROM window_fluids
    WHERE plausible AND kind IN ('urine', 'irrigant', 'unmeasured_urine')
),

totals AS (
    SELECT
        stay_id,
        window_name,
        exact_sum(CASE WHEN kind = 'urine' THEN ml END)
        - coalesce(exact_sum(CASE WHEN kind = 'irrigant' THEN ml END), 0) AS ml,
        max(end_minute) FILTER (WHERE kind = 'urine') AS last_minute,
        max(gap) AS longest_gap,
        count(*) AS entries,
        bool_or(by_catheter) AS by_catheter,
        bool_or(kind = 'unmeasured_urine') AS some_unmeasured
    FROM entries
    GROUP BY stay_id, window_name
),

timed AS (
    SELECT
        totals.*,
        greatest(stay_windows.observed_minutes, totals.last_minute)
        - coalesce(arrivals.minute, 0) AS minutes,
        NOT totals.by_catheter AND NOT $plain_urine_rate AND (
            totals.entries = 1
            OR greatest(totals.longest_gap, stay_windows.observed_minutes - totals.last_minute) > 720
        ) AS sparse,
        totals.ml BETWEEN 0 AND measures.high
        * greatest((stay_windows.end_minute - stay_windows.index_minute) / 1440, 1) AS plausible
    FROM totals
    INNER JOIN stay_windows
        ON totals.stay_id = stay_windows.stay_id AND totals.window_name = stay_windows.window_name
    INNER JOIN measures ON measures.measure = 'daily_urine'
    LEFT JOIN arrivals ON totals.stay_id = arrivals.stay_id AND totals.window_name = arrivals.window_name
),

judged AS (
    SELECT timed.*, ml * 1440 < 1000 * minutes AS low
    FROM timed
)

SELECT
    stay_id,
    window_name,
    plausible,
    CASE WHEN plausible AND NOT (low AND some_unmeasured AND NOT by_catheter) THEN ml END AS urine,
    CASE
        WHEN plausible AND minutes >= 60 AND NOT (low AND (some_unmeasured OR sparse))
            THEN rounded(ml * 1440 / minutes, 6)
    END AS urine_per_day
FROM judged
