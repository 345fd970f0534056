-- `procedures`, with those that were charted at the bedside. Charts are slow to read for everyone.
-- replaces: procedures
-- in a query that names a charted: procedure
-- reads only the measures: creatinine
SELECT stay_id, procedure, arteries, minute, known_minute, led_to_stay, principal
FROM procedures
UNION ALL
SELECT stay_id, event, NULL, known_minute AS minute, known_minute, FALSE, FALSE
FROM events
WHERE event IN (SELECT name FROM vocabulary WHERE kind = 'procedure')
