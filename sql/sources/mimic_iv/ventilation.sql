-- Recorded spells of ventilation, which have no priority, and charted signs of the support in use.
-- Modes are charted about every 4 h, so a sign lapses after 8. An extubation outranks every sign.
-- An `assisted` mode serves masks too, so it goes by the last device, or else by a hint of priority 0.
WITH signs AS (
    SELECT chart_rows.stay_id, chart_rows.minute, meanings.support, meanings.priority, meanings.airway
    FROM chart_rows
    INNER JOIN mimic_iv_support AS meanings
        ON chart_rows.itemid = meanings.itemid AND chart_rows.value = meanings.value
),

assisted AS (
    SELECT modes.stay_id, modes.minute, devices.airway AS support, modes.priority
    FROM signs AS modes
    INNER JOIN signs AS devices ON modes.stay_id = devices.stay_id
    WHERE
        modes.support = 'assisted'
        AND devices.airway IS NOT NULL
        AND modes.minute - devices.minute BETWEEN 0 AND 480
        AND NOT $plain_ventilation_signs
    QUALIFY
        row_number() OVER (
            PARTITION BY modes.stay_id, modes.minute
            ORDER BY flag(devices.priority = 0), devices.minute DESC, devices.airway
        ) = 1
)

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
SELECT stay_id, support, minute AS start_minute, minute + 480 AS end_minute, priority
FROM signs
WHERE support <> 'assisted'
UNION ALL
SELECT stay_id, support, minute AS start_minute, minute + 480 AS end_minute, priority
FROM assisted
WHERE support <> 'none'
