-- Drugs ordered and begun in this admission by the window's end.
-- known with whole_admission: after_window
SELECT stay_windows.stay_id, stay_windows.window_name, medications.drug
FROM medications
INNER JOIN stay_windows ON medications.stay_id = stay_windows.stay_id
WHERE medications.known_minute <= stay_windows.history_minute
