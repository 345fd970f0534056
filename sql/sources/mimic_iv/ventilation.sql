-- Recorded spells of ventilation, which have no priority, and charted signs of the support in use.
-- Modes are charted about every 4 h, so a sign lapses after 8. An extubation outranks every sign.
-- The plain mode CPAP/PSV is no sign, because it is also charted for masks.
SELECT
    procedure_rows.stay_id,
    items.name AS support,
    procedure_rows.start_minute,
    procedure_rows.end_minute,
    CASE WHEN items.name = 'none' THEN 5 END AS priority
FROM procedure_rows
INNER JOIN mimic_iv_items AS items ON procedure_rows.itemid = items.itemid
WHERE items.role = 'ventilation'
UNION ALL
SELECT
    chart_rows.stay_id,
    signs.support,
    chart_rows.minute AS start_minute,
    chart_rows.minute + 480 AS end_minute,
    signs.priority
FROM chart_rows
INNER JOIN mimic_iv_support AS signs
    ON chart_rows.itemid = signs.itemid AND chart_rows.value = signs.value
