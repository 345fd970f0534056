-- The items that hold each measure, one per row, with the factor that gives the measure's unit.
WITH lists AS (
    SELECT measure, 'mimic_iv_chart' AS place, mimic_iv_chart AS items FROM measures
    UNION ALL
    SELECT measure, 'mimic_iv_lab' AS place, mimic_iv_lab AS items FROM measures
    UNION ALL
    SELECT measure, 'eicu_chart' AS place, eicu_chart AS items FROM measures
    UNION ALL
    SELECT measure, 'eicu_lab' AS place, eicu_lab AS items FROM measures
),

items AS (
    SELECT DISTINCT measure, place, trim(split_part(items, '|', slot)) AS item
    FROM lists
    CROSS JOIN generate_series(1, 50) AS slots (slot)
)

SELECT
    items.measure,
    items.place,
    items.item,
    CAST(number(items.item) AS BIGINT) AS itemid,
    coalesce(conversions.factor, 1) AS factor
FROM items
LEFT JOIN conversions ON items.item = conversions.item
WHERE items.item <> ''
