-- What the source holds of the items that a user gave to measures. It has no dictionary, so a name
-- exists if some row has it. Nurses' charting states no unit.
WITH held AS (
    SELECT 'eicu_lab' AS place, labname AS item, labmeasurenamesystem AS unit
    FROM lab
    WHERE labname IN (SELECT item FROM measure_items WHERE place = 'eicu_lab' AND added_in <> '')
    GROUP BY labname, labmeasurenamesystem
    UNION ALL
    SELECT DISTINCT 'eicu_chart' AS place, item, NULL AS unit FROM nurse_rows
    UNION ALL
    SELECT DISTINCT 'eicu_respiratory_chart' AS place, item, NULL AS unit FROM ventilator_rows
)

SELECT
    items.measure,
    items.place,
    items.item,
    held.item IS NOT NULL OR names.item IS NOT NULL AS listed,
    held.item IS NOT NULL AS matched,
    held.unit
FROM measure_items AS items
LEFT JOIN held ON items.place = held.place AND items.item = held.item
LEFT JOIN item_names AS names ON items.place = names.place AND items.item = names.item
WHERE items.place LIKE 'eicu%' AND items.added_in <> ''
