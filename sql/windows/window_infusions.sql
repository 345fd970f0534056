-- Drugs that ran at some time in the window.
SELECT
    stay_windows.stay_id,
    stay_windows.window_name,
    doses.drug,
    doses.class,
    doses.start_minute - stay_windows.index_minute AS start_minute,
    doses.continuous,
    doses.dose,
    doses.dose_above
FROM doses
INNER JOIN stay_windows ON doses.stay_id = stay_windows.stay_id
WHERE
    doses.start_minute <= stay_windows.end_minute
    AND doses.end_minute >= stay_windows.start_minute
