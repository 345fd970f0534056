-- Each stay and window, with what is known on arrival, the minutes spent in the unit so far, and the
-- kinds of record whose silence means something.
WITH supplied AS (
    SELECT
        site,
        window_name,
        bool_or(supplied AND kind = 'infusions') AS infusions,
        bool_or(supplied AND kind = 'medications') AS medications
    FROM supplies
    GROUP BY site, window_name
),

recorded AS (
    SELECT
        stay_id,
        min(known_minute) FILTER (WHERE fact = 'treatments_listed') AS treatments_minute,
        min(known_minute) FILTER (WHERE fact = 'charted') AS chart_minute,
        min(known_minute) FILTER (WHERE fact = 'orders_listed') AS orders_minute,
        min(known_minute) FILTER (WHERE fact = 'reason_given') AS reason_minute
    FROM admission_facts
    GROUP BY stay_id
)

SELECT
    stay_windows.stay_id,
    stay_windows.window_name,
    stay_windows.observed_minutes,
    stays.age,
    stays.female,
    stays.race,
    stays.unit_type,
    greatest(stays.pre_icu_minutes, 0) + stay_windows.index_minute AS pre_icu_minutes,
    coalesce(supplied.infusions, FALSE)
    AND coalesce(recorded.chart_minute <= stay_windows.end_minute, TRUE) AS infusions_supplied,
    coalesce(recorded.chart_minute <= stay_windows.end_minute, TRUE) AS ventilation_supplied,
    coalesce(supplied.medications OR recorded.orders_minute <= stay_windows.history_minute, FALSE)
        AS medications_supplied,
    coalesce(recorded.chart_minute <= stay_windows.end_minute, FALSE) AS chart_supplied,
    coalesce(recorded.treatments_minute <= stay_windows.end_minute, FALSE)
    OR $unlisted_as_not_done AS treatments_supplied,
    coalesce(recorded.reason_minute <= stay_windows.end_minute, FALSE) AS reason_supplied
FROM stay_windows
INNER JOIN stays ON stay_windows.stay_id = stays.stay_id
LEFT JOIN supplied ON stays.site = supplied.site AND stay_windows.window_name = supplied.window_name
LEFT JOIN recorded ON stay_windows.stay_id = recorded.stay_id
