-- The rows of each window's table, with the limits that every feature obeys. They are the cohort's
-- stays, and any others to whom a model would be applied when the window ends: what rules those out
-- of the cohort was then still to come.
-- parameter: lookback_hours = 6; Measurements count from this long before time zero
WITH candidates AS (
    SELECT stay_id, window_name, bool_or(in_cohort) AS in_cohort, bool_or(known) AS known
    FROM (
        SELECT cohort_stays.stay_id, windows.window_name, TRUE AS in_cohort, FALSE AS known
        FROM cohort_stays
        CROSS JOIN windows
        UNION ALL
        SELECT stay_id, window_name, FALSE AS in_cohort, TRUE AS known
        FROM known_members
    ) AS listed
    GROUP BY stay_id, window_name
),

limits AS (
    SELECT
        candidates.*,
        time_zeros.index_minute,
        ends.end_minute AS stay_end_minute,
        coalesce(time_zeros.index_minute + windows.minutes, ends.end_minute) AS end_minute
    FROM candidates
    INNER JOIN windows ON candidates.window_name = windows.window_name
    INNER JOIN time_zeros ON candidates.stay_id = time_zeros.stay_id
    INNER JOIN unit_ends AS ends ON candidates.stay_id = ends.stay_id
),

reached AS (
    SELECT limits.stay_id, limits.window_name, max(contiguous.end_minute) AS unit_end_minute
    FROM limits
    INNER JOIN contiguous_stays AS contiguous
        ON limits.stay_id = contiguous.stay_id AND limits.end_minute >= contiguous.start_minute
    GROUP BY limits.stay_id, limits.window_name
),

judged AS (
    SELECT
        limits.*,
        least(reached.unit_end_minute, limits.end_minute) AS observed_end_minute,
        coalesce(reached.unit_end_minute > limits.end_minute, FALSE) AS still_in_unit,
        CASE
            WHEN stays.death_minute <= limits.end_minute THEN 'died'
            WHEN NOT (stays.intensive AND coalesce(reached.unit_end_minute > limits.end_minute, FALSE))
                THEN 'left_icu'
            WHEN NOT limits.known THEN 'not_yet_known'
        END AS not_at_risk
    FROM limits
    INNER JOIN reached ON limits.stay_id = reached.stay_id AND limits.window_name = reached.window_name
    INNER JOIN stays ON limits.stay_id = stays.stay_id
),

-- One spell of intensive care is modelled once, though eICU begins a stay at each change of unit.
continuations AS (
    SELECT DISTINCT contiguous.linked_id AS stay_id, judged.window_name, 'continuation' AS reason
    FROM judged
    INNER JOIN contiguous_stays AS contiguous ON judged.stay_id = contiguous.stay_id
    WHERE judged.not_at_risk IS NULL AND contiguous.linked_id <> contiguous.stay_id
)

SELECT
    stay_id,
    window_name,
    in_cohort,
    coalesce(not_at_risk, reason) AS not_at_risk,
    still_in_unit,
    index_minute,
    index_minute - 60 * $lookback_hours AS start_minute,
    end_minute,
    CASE WHEN $whole_admission THEN 1e9 ELSE end_minute END AS history_minute,
    CASE WHEN $whole_stay_ventilation THEN stay_end_minute ELSE observed_end_minute END
        AS ventilation_minute,
    greatest(observed_end_minute - index_minute, 0) AS observed_minutes
FROM judged
LEFT JOIN continuations USING (stay_id, window_name)
WHERE in_cohort OR (coalesce(not_at_risk, reason) IS NULL AND NOT $cohort_stays_only)
