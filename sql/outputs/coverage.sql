-- What each hospital supplies, how many of the cohort's values each plausible range dropped, and for
-- how many of its stays the order of the patient's admissions was settled by their identifiers.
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
)

SELECT
    'supply' AS topic,
    window_name,
    kind AS name,
    site,
    stays,
    stays_with_rows,
    supplied,
    CAST(NULL AS BIGINT) AS checked,
    CAST(NULL AS BIGINT) AS dropped
FROM supplies
UNION ALL
SELECT
    'plausibility', window_name, measure, NULL, NULL, NULL, NULL,
    count(*), count(*) FILTER (WHERE NOT plausible)
FROM checked
WHERE plausible IS NOT NULL
GROUP BY window_name, measure
UNION ALL
SELECT 'order', NULL, 'tied', NULL, count(*) FILTER (WHERE stays.order_tied), NULL, NULL, NULL, NULL
FROM members
INNER JOIN stays ON members.stay_id = stays.stay_id
