-- Vital signs that a nurse entered or confirmed: the closest match to MIMIC-IV's charting.
-- A temperature is stored in both scales, one worked out from the other, and either cell may hold the
-- other's scale. The Fahrenheit cell is read only where its twin is no temperature. A sedation
-- score is a RASS only where the scale charted with it says so.
WITH charted AS (
    SELECT
        nurse_rows.stay_id,
        items.measure,
        nurse_rows.item,
        nurse_rows.minute,
        number(nurse_rows.value) * items.factor AS value
    FROM nurse_rows
    INNER JOIN measure_items AS items ON nurse_rows.item = items.item
    WHERE items.place = 'eicu_chart' AND nurse_rows.in_reach
)

SELECT stay_id, measure, minute, value
FROM charted
WHERE measure <> 'temperature' AND NOT (measure = 'rass' AND item = 'Sedation Score')
UNION ALL
SELECT stay_id, measure, minute, value
FROM charted
INNER JOIN (
    SELECT DISTINCT stay_id, minute FROM nurse_rows WHERE item = 'Sedation Scale' AND value = 'RASS'
) AS scales USING (stay_id, minute)
WHERE measure = 'rass' AND item = 'Sedation Score'
UNION ALL
SELECT stay_id, measure, minute, value
FROM charted
WHERE measure = 'temperature'
QUALIFY
    item <> 'Temperature (F)'
    OR count(*) FILTER (WHERE item <> 'Temperature (F)' AND value >= 25)
        OVER (PARTITION BY stay_id, minute) = 0
