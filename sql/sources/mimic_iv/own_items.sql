-- What the source holds of the items that a user gave to measures. The dictionaries say which exist.
WITH results AS (
    SELECT itemid, valueuom AS unit
    FROM labevents
    WHERE itemid IN (SELECT itemid FROM measure_items WHERE place = 'mimic_iv_lab' AND added_in <> '')
    GROUP BY itemid, valueuom
)

SELECT
    items.measure,
    items.place,
    items.item,
    d_labitems.itemid IS NOT NULL OR results.itemid IS NOT NULL AS listed,
    results.itemid IS NOT NULL AS matched,
    results.unit
FROM measure_items AS items
LEFT JOIN d_labitems ON items.itemid = d_labitems.itemid
LEFT JOIN results ON items.itemid = results.itemid
WHERE items.place = 'mimic_iv_lab' AND items.added_in <> ''
UNION ALL
SELECT
    items.measure,
    items.place,
    items.item,
    d_items.itemid IS NOT NULL AS listed,
    items.itemid IN (SELECT itemid FROM chart_rows) AS matched,
    d_items.unitname AS unit
FROM measure_items AS items
LEFT JOIN d_items ON items.itemid = d_items.itemid AND d_items.linksto = 'chartevents'
WHERE items.place = 'mimic_iv_chart' AND items.added_in <> ''
