-- Minutes of invasive ventilation by the window's end.
-- known with whole_stay_ventilation: after_window
SELECT
    stay_windows.stay_id,
    stay_windows.window_name,
    exact_sum(
        greatest(
            least(episodes.end_minute, stay_windows.ventilation_minute)
            - greatest(episodes.start_minute, stay_windows.index_minute),
            0
        )
    ) AS minutes
FROM ventilation_episodes AS episodes
INNER JOIN stay_windows ON episodes.stay_id = stay_windows.stay_id
WHERE episodes.support = 'invasive'
GROUP BY stay_windows.stay_id, stay_windows.window_name
