-- Volumes in and out. Only rows in a unit of volume are added, so a drug and its carrier count once.
-- What was given in theatre or elsewhere is entered as a bolus on arrival, and is kept apart. What
-- dialysis removes includes the citrate of its own circuit, which is therefore set against it.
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
),

outputs AS (
    SELECT stay_id, itemid, minute, ml FROM output_rows
    UNION ALL
    SELECT stay_id, itemid, minute, valuenum AS ml
    FROM chart_rows
    WHERE itemid IN (SELECT itemid FROM mimic_iv_items WHERE role = 'output')
)

SELECT stay_id, kind, start_minute, end_minute, ml
FROM inputs
WHERE ml IS NOT NULL AND kind <> 'not_volume'
UNION ALL
-- Once any input is charted, no row of a kind means that none was given.
SELECT stay_id, kind, minute AS start_minute, 1e9 AS end_minute, 0 AS ml
FROM charting_begins
CROSS JOIN (VALUES ('intake'), ('theatre'), ('blood')) AS kinds (kind)
UNION ALL
SELECT
    outputs.stay_id,
    items.name AS kind,
    outputs.minute AS start_minute,
    outputs.minute AS end_minute,
    CASE WHEN items.name = 'unmeasured_urine' THEN 0 ELSE outputs.ml END AS ml
FROM outputs
INNER JOIN mimic_iv_items AS items ON outputs.itemid = items.itemid
WHERE
    items.role = 'output'
    AND items.name <> 'not_volume'
    AND (outputs.ml IS NOT NULL OR items.name = 'unmeasured_urine')
