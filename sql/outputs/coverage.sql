-- What each hospital supplies, how many of the cohort's values each plausible range dropped, and for
-- how many of its stays the order of the patient's admissions was settled by their identifiers.
-- value_checks can hold a row for each batch of stays.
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
    CAST(sum(checked) AS BIGINT), CAST(sum(dropped) AS BIGINT)
FROM value_checks
GROUP BY window_name, measure
UNION ALL
SELECT 'order', NULL, 'tied', NULL, count(*) FILTER (WHERE stays.order_tied), NULL, NULL, NULL, NULL
FROM members
INNER JOIN stays ON members.stay_id = stays.stay_id
