-- Laboratory results. Gas tensions and pH count only once the specimen is known to be arterial.
WITH arterial AS (
    SELECT stay_id, specimen_id, min(known_minute) AS known_minute
    FROM lab_rows
    WHERE itemid = 52033 AND arterial
    GROUP BY stay_id, specimen_id
),

lab_items AS (
    SELECT itemid, measure, factor, fallback, measure IN ('pao2', 'paco2', 'ph', 'base_excess') AS is_gas
    FROM measure_items
    WHERE place = 'mimic_iv_lab' AND counted
)

SELECT
    lab_rows.stay_id,
    lab_items.measure,
    lab_rows.minute,
    greatest(
        lab_rows.known_minute, CASE WHEN lab_items.is_gas THEN arterial.known_minute END
    ) AS known_minute,
    CAST(NULL AS DOUBLE) AS replaced_minute,
    lab_items.fallback,
    lab_rows.below,
    lab_rows.result * lab_items.factor AS value
FROM lab_rows
INNER JOIN lab_items ON lab_rows.itemid = lab_items.itemid
LEFT JOIN arterial
    ON lab_rows.stay_id = arterial.stay_id AND lab_rows.specimen_id = arterial.specimen_id
WHERE NOT lab_items.is_gas OR arterial.specimen_id IS NOT NULL
