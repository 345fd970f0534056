-- Each stay and window, with what is known on arrival and the minutes spent in the unit so far.
SELECT
    stay_windows.stay_id,
    stay_windows.window_name,
    stay_windows.observed_minutes,
    stays.age,
    stays.female,
    stays.race,
    stays.unit_type,
    greatest(stays.pre_icu_minutes, 0) AS pre_icu_minutes,
    coalesce(supplied.infusions, FALSE) AS infusions_supplied,
    coalesce(supplied.medications, FALSE) AS medications_supplied
FROM stay_windows
INNER JOIN stays ON stay_windows.stay_id = stays.stay_id
LEFT JOIN (
    SELECT
        site,
        window_name,
        bool_or(supplied AND kind = 'infusions') AS infusions,
        bool_or(supplied AND kind = 'medications') AS medications
    FROM supplies
    GROUP BY site, window_name
) AS supplied ON stays.site = supplied.site AND stay_windows.window_name = supplied.window_name
