-- Vital signs that a nurse entered or confirmed: the closest match to MIMIC-IV's charting.
-- A temperature is stored in both scales, one worked out from the other, and either cell may hold the
-- other's scale. The Fahrenheit cell is read only where its twin is no temperature.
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
WHERE measure <> 'temperature'
UNION ALL
SELECT stay_id, measure, minute, value
FROM charted
WHERE measure = 'temperature'
QUALIFY
    item <> 'Temperature (F)'
    OR count(*) FILTER (WHERE item <> 'Temperature (F)' AND value >= 25)
        OVER (PARTITION BY stay_id, minute) = 0
