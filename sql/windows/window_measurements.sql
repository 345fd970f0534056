-- Readings taken in the window, both ends included, that were reported and not yet replaced when it
-- ended.
SELECT
    stay_windows.stay_id,
    stay_windows.window_name,
    readings.measure,
    readings.minute - stay_windows.index_minute AS minute,
    readings.value
FROM readings
INNER JOIN stay_windows ON readings.stay_id = stay_windows.stay_id
WHERE
    readings.minute BETWEEN stay_windows.start_minute AND stay_windows.end_minute
    AND readings.known_minute <= stay_windows.history_minute
    AND stands_at(readings.replaced_minute, stay_windows.end_minute)
