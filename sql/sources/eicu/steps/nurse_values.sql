-- Vital signs that a nurse entered or confirmed: the closest match to MIMIC-IV's charting.
SELECT
    nurse_rows.stay_id,
    items.measure,
    nurse_rows.minute,
    number(nurse_rows.value) * items.factor AS value
FROM nurse_rows
INNER JOIN measure_items AS items ON nurse_rows.item = items.item
WHERE items.place = 'eicu_chart'
