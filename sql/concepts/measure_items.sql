-- The items that hold each measure, one per row, with the factor that gives the measure's unit. A
-- factor for one stated unit alone is applied by the source. A fallback stands in until the first
-- ordinary reading.
SELECT
    items.measure,
    items.place,
    items.item,
    CAST(number(items.item) AS BIGINT) AS itemid,
    coalesce(factors.factor, 1) AS factor,
    fallbacks.item IS NOT NULL AS fallback,
    fallbacks.item IS NULL OR NOT $no_lab_fallbacks AS counted,
    items.measure IN ('creatinine', 'weight') AS for_kidneys,
    items.added_in
FROM listed_items AS items
LEFT JOIN (SELECT * FROM conversions WHERE stated_unit IS NULL) AS factors
    ON items.item = factors.item AND items.measure = coalesce(factors.measure, items.measure)
LEFT JOIN fallbacks
    ON items.item = fallbacks.item AND items.measure = fallbacks.measure
QUALIFY
    row_number() OVER (
        PARTITION BY items.measure, items.place, items.item ORDER BY factors.added_in NULLS LAST
    ) = 1
