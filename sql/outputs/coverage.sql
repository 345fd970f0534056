-- What each hospital supplies, how many of the cohort's values each plausible range dropped, the
-- commonest labels that no list matched, and for how many of its stays the order of the patient's
-- admissions was settled by their identifiers. The counts can hold a row for each batch of stays.
WITH commonest AS (
    SELECT kind, label, stays
    FROM (
        SELECT kind, label, CAST(sum(stays) AS BIGINT) AS stays FROM label_counts GROUP BY kind, label
    ) AS counted
    QUALIFY rank() OVER (PARTITION BY kind ORDER BY stays DESC) <= 100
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
    CAST(NULL AS BIGINT) AS dropped,
    CAST(NULL AS TEXT) AS label
FROM supplies
UNION ALL
SELECT
    'plausibility', window_name, measure, NULL, NULL, NULL, NULL,
    CAST(sum(checked) AS BIGINT), CAST(sum(dropped) AS BIGINT), NULL
FROM value_checks
GROUP BY window_name, measure
UNION ALL
SELECT 'unmatched', NULL, kind, NULL, stays, NULL, NULL, NULL, NULL, label
FROM commonest
UNION ALL
SELECT
    'order', NULL, 'tied', NULL, count(*) FILTER (WHERE stays.order_tied), NULL, NULL, NULL, NULL, NULL
FROM cohort_stays
INNER JOIN stays ON cohort_stays.stay_id = stays.stay_id
