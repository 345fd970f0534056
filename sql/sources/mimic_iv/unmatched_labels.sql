-- The outputs and running drugs that no list names, with the stays that have each.
WITH charted AS (
    SELECT DISTINCT stay_id, itemid, 'fluids' AS kind, 'output' AS role FROM output_rows
    UNION ALL
    SELECT DISTINCT stay_id, itemid, 'infusions' AS kind, 'infusion' AS role
    FROM input_rows
    WHERE rate IS NOT NULL AND amount_unit <> 'ml'
)

SELECT
    charted.stay_id,
    charted.kind,
    CAST(charted.itemid AS TEXT) || coalesce(' ' || d_items.label, '') AS label
FROM charted
LEFT JOIN mimic_iv_items AS items ON charted.itemid = items.itemid AND charted.role = items.role
LEFT JOIN d_items ON charted.itemid = d_items.itemid
WHERE items.itemid IS NULL
