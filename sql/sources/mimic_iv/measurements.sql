-- Charted values and laboratory results.
SELECT
    chart_rows.stay_id,
    items.measure,
    chart_rows.minute,
    chart_rows.minute AS known_minute,
    CAST(NULL AS DOUBLE) AS replaced_minute,
    items.fallback,
    FALSE AS below,
    chart_rows.valuenum * items.factor AS value
FROM chart_rows
INNER JOIN measure_items AS items ON chart_rows.itemid = items.itemid
WHERE items.place = 'mimic_iv_chart' AND chart_rows.in_reach
UNION ALL
SELECT stay_id, measure, minute, known_minute, replaced_minute, fallback, below, value
FROM lab_results
