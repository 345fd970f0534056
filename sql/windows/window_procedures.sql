-- Procedures of this admission that had begun by the window's end; as published, at any time in it.
-- known as published: after_window
WITH begun AS (
    SELECT stay_id, procedure, arteries, known_minute
    FROM procedures
    UNION ALL
    SELECT stay_id, event AS procedure, NULL AS arteries, known_minute
    FROM events
    WHERE event IN (SELECT name FROM vocabulary WHERE kind = 'procedure')
)

SELECT stay_windows.stay_id, stay_windows.window_name, begun.procedure, begun.arteries
FROM begun
INNER JOIN stay_windows ON begun.stay_id = stay_windows.stay_id
WHERE begun.known_minute <= stay_windows.history_minute
