-- `procedures`, with those that were charted at the bedside. It takes that relation's place in a
-- user's query that names such a procedure. Reading charts is too slow to do for every cohort.
SELECT stay_id, procedure, arteries, minute, known_minute, led_to_stay
FROM procedures
UNION ALL
SELECT stay_id, event, NULL, known_minute AS minute, known_minute, FALSE
FROM events
WHERE event IN (SELECT name FROM vocabulary WHERE kind = 'procedure')
