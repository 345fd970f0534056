-- The admission's first creatinine, among those reported and not yet revised by the window's end.
SELECT stay_windows.stay_id, stay_windows.window_name, readings.value AS creatinine
FROM readings
INNER JOIN stay_windows ON readings.stay_id = stay_windows.stay_id
INNER JOIN stays ON readings.stay_id = stays.stay_id
WHERE
    readings.measure = 'creatinine'
    AND readings.minute BETWEEN baseline_start(stays.pre_icu_minutes) AND stay_windows.end_minute
    AND readings.known_minute <= stay_windows.history_minute
    AND stands_at(readings.replaced_minute, stay_windows.end_minute)
QUALIFY
    row_number() OVER (
        PARTITION BY stay_windows.stay_id, stay_windows.window_name
        ORDER BY readings.minute, readings.known_minute DESC
    ) = 1
