-- Timed evidence from the bedside: dialysis, the heart's rhythm and cardiac arrest.
WITH noted AS (
    SELECT stay_id, itemid, minute, value FROM chart_rows
    UNION ALL
    SELECT stay_id, itemid, start_minute AS minute, NULL AS value FROM procedure_rows
    UNION ALL
    SELECT stay_id, itemid, start_minute AS minute, NULL AS value FROM input_rows WHERE amount > 0
)

SELECT noted.stay_id, kinds.event, min(noted.minute) AS known_minute
FROM noted
INNER JOIN mimic_iv_events AS kinds ON noted.itemid = kinds.itemid
WHERE kinds.value IS NULL OR noted.value = kinds.value
GROUP BY noted.stay_id, kinds.event
