-- Episodes of ventilation, cut to the time from time zero to the window's end.
SELECT
    stay_windows.stay_id,
    stay_windows.window_name,
    episodes.support,
    greatest(episodes.start_minute - stay_windows.index_minute, 0) AS start_minute,
    least(episodes.end_minute - stay_windows.index_minute, stay_windows.observed_minutes) AS end_minute
FROM ventilation_episodes AS episodes
INNER JOIN stay_windows ON episodes.stay_id = stay_windows.stay_id
WHERE
    episodes.start_minute <= stay_windows.index_minute + stay_windows.observed_minutes
    AND episodes.end_minute > stay_windows.index_minute
