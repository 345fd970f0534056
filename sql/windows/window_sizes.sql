-- The stay's first weight and height, which may be from before a time zero that was moved.
SELECT stay_windows.stay_id, stay_windows.window_name, readings.measure, readings.value
FROM readings
INNER JOIN stay_windows ON readings.stay_id = stay_windows.stay_id
WHERE
    readings.measure IN ('weight', 'height')
    AND readings.known_minute <= stay_windows.end_minute
    AND stands_at(readings.replaced_minute, stay_windows.end_minute)
QUALIFY
    row_number() OVER (
        PARTITION BY stay_windows.stay_id, stay_windows.window_name, readings.measure
        ORDER BY readings.minute
    ) = 1
