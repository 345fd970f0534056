-- Whether each row that a user added to this source's lists matches anything. An item must also be in
-- the dictionary, under the table that its role reads.
WITH charted AS (
    SELECT itemid, value FROM chart_rows
    UNION
    SELECT itemid, NULL FROM input_rows
    UNION
    SELECT itemid, NULL FROM output_rows
    UNION
    SELECT itemid, NULL FROM procedure_rows
),

items AS (
    SELECT
        added_in,
        itemid,
        CAST(NULL AS TEXT) AS value,
        CASE role
            WHEN 'input' THEN 'inputevents'
            WHEN 'infusion' THEN 'inputevents'
            WHEN 'gcs' THEN 'chartevents'
            WHEN 'ventilation' THEN 'procedureevents'
        END AS home
    FROM mimic_iv_items
    UNION ALL
    SELECT added_in, itemid, value, NULL FROM mimic_iv_events
    UNION ALL
    SELECT added_in, itemid, value, 'chartevents' FROM mimic_iv_support
)

SELECT
    items.added_in,
    CASE WHEN d_items.itemid IS NULL THEN CAST(items.itemid AS TEXT) END AS lacked,
    charted.itemid IS NOT NULL AS matched
FROM items
LEFT JOIN d_items
    ON items.itemid = d_items.itemid AND d_items.linksto = coalesce(items.home, d_items.linksto)
LEFT JOIN charted
    ON items.itemid = charted.itemid AND (items.value IS NULL OR items.value = charted.value)
UNION ALL
SELECT added_in, NULL, FALSE FROM procedure_codes
UNION ALL
SELECT added_in, NULL, TRUE FROM procedure_meanings
