-- Procedures of this admission that had begun by the window's end.
-- known with whole_admission: after_window
SELECT stay_windows.stay_id, stay_windows.window_name, begun.procedure, begun.arteries, begun.principal
FROM charted_procedures AS begun
INNER JOIN stay_windows ON begun.stay_id = stay_windows.stay_id
WHERE begun.known_minute <= stay_windows.history_minute
