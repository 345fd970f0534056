-- The admission's first creatinine, in its latest revision, among those reported by the window's end.
SELECT stay_windows.stay_id, stay_windows.window_name, creatinines.value AS creatinine
FROM creatinines
INNER JOIN stay_windows ON creatinines.stay_id = stay_windows.stay_id
WHERE
    creatinines.minute <= stay_windows.end_minute
    AND creatinines.known_minute <= stay_windows.history_minute
QUALIFY
    row_number() OVER (
        PARTITION BY stay_windows.stay_id, stay_windows.window_name
        ORDER BY creatinines.minute, creatinines.known_minute DESC, creatinines.value DESC
    ) = 1
