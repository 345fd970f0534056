-- The arterial gases of the window that have an FiO2, as they stood when it ended.
SELECT DISTINCT
    stay_windows.stay_id,
    stay_windows.window_name,
    gases.minute - stay_windows.index_minute AS minute,
    gases.ratio,
    gases.supported,
    gases.pao2,
    gases.fio2,
    gases.intubated
FROM blood_gases AS gases
INNER JOIN stay_windows ON gases.stay_id = stay_windows.stay_id
WHERE
    gases.minute >= stay_windows.start_minute
    AND gases.known_minute <= stay_windows.end_minute
    AND stands_at(gases.replaced_minute, stay_windows.end_minute)
