-- `conditions`, with those that were charted at the bedside.
-- replaces: conditions
-- in a query that names a charted: condition
SELECT stay_id, condition, origin, evidence, known_minute, principal
FROM conditions
UNION ALL
SELECT
    stay_id,
    event AS condition,
    CASE WHEN known_minute < 0 THEN 'same_admission' ELSE 'this_stay' END AS origin,
    'chart' AS evidence,
    known_minute,
    FALSE AS principal
FROM events
WHERE event IN (SELECT name FROM vocabulary WHERE kind = 'condition') AND NOT $admission_codes_only
