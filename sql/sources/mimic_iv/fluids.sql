-- Volumes in and out. Only rows in a unit of volume are added, so a drug and its carrier count once.
-- What was given in theatre or elsewhere is entered as a bolus on arrival, and is kept apart.
WITH inputs AS (
    SELECT
        input_rows.stay_id,
        input_rows.start_minute,
        input_rows.end_minute,
        CASE
            WHEN items.name IS NOT NULL THEN items.name
            WHEN input_rows.ordercategoryname LIKE '16-%' THEN 'theatre'
            WHEN input_rows.ordercategoryname LIKE '07-%' THEN 'blood'
            ELSE 'intake'
        END AS kind,
        input_rows.amount * CASE input_rows.amount_unit
            WHEN 'ml' THEN 1 WHEN 'cm3' THEN 1 WHEN 'l' THEN 1000 WHEN 'ul' THEN 0.001
        END AS ml
    FROM input_rows
    LEFT JOIN mimic_iv_items AS items ON input_rows.itemid = items.itemid AND items.role = 'input'
),

charting_begins AS (
    SELECT stay_id, greatest(min(start_minute), 0) AS minute
    FROM inputs
    WHERE end_minute >= 0
    GROUP BY stay_id
)

SELECT stay_id, kind, start_minute, end_minute, ml
FROM inputs
WHERE ml IS NOT NULL AND kind <> 'not_intake'
UNION ALL
-- Once any input is charted, no row of a kind means that none was given.
SELECT stay_id, kind, minute AS start_minute, minute AS end_minute, 0 AS ml
FROM charting_begins
CROSS JOIN (VALUES ('intake'), ('theatre'), ('blood')) AS kinds (kind)
UNION ALL
SELECT
    records.stay_id,
    items.name AS kind,
    minutes_between(records.intime, outputevents.charttime) AS start_minute,
    minutes_between(records.intime, outputevents.charttime) AS end_minute,
    outputevents.value AS ml
FROM outputevents
INNER JOIN records ON outputevents.stay_id = records.part_id
INNER JOIN mimic_iv_items AS items ON outputevents.itemid = items.itemid
WHERE
    items.role = 'output'
    AND outputevents.value IS NOT NULL
    AND minutes_between(records.intime, outputevents.charttime)
    BETWEEN records.from_minute AND records.last_minute
