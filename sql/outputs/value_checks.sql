-- How many of the cohort's values in each window met a plausible range, and how many it dropped.
WITH checked AS (
    SELECT stay_windows.window_name, taken.measure, taken.plausible
    FROM checked_measurements AS taken
    INNER JOIN stay_windows ON taken.stay_id = stay_windows.stay_id
    WHERE
        taken.minute BETWEEN stay_windows.start_minute AND stay_windows.end_minute
        AND taken.known_minute <= stay_windows.history_minute
    UNION ALL
    SELECT stay_windows.window_name, doses.drug, doses.plausible
    FROM doses
    INNER JOIN stay_windows ON doses.stay_id = stay_windows.stay_id
    WHERE doses.start_minute <= stay_windows.end_minute AND doses.end_minute >= stay_windows.start_minute
    UNION ALL
    SELECT window_name, kind, plausible FROM window_fluids WHERE ml <> 0
    UNION ALL
    SELECT window_name, 'daily_intake', plausible FROM window_volumes
    UNION ALL
    SELECT window_name, 'daily_urine', plausible FROM window_urine
)

SELECT window_name, measure, count(*) AS checked, count(*) FILTER (WHERE NOT plausible) AS dropped
FROM checked
WHERE plausible IS NOT NULL
GROUP BY window_name, measure
