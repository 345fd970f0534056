-- The sums of vasopressors that ran in the window.
SELECT
    stay_windows.stay_id,
    stay_windows.window_name,
    sums.start_minute - stay_windows.index_minute AS start_minute,
    least(sums.end_minute, stay_windows.end_minute) - stay_windows.index_minute AS end_minute,
    sums.dose
FROM norepinephrine_equivalents AS sums
INNER JOIN stay_windows ON sums.stay_id = stay_windows.stay_id
WHERE sums.start_minute <= stay_windows.end_minute AND sums.end_minute >= stay_windows.start_minute
