-- Time zero and each whole hour after it that the patient spent in the unit, in the longest window.
-- known: after_window
WITH longest AS (
    SELECT stay_id, window_name, index_minute, CAST(floor(observed_minutes / 60) AS BIGINT) AS last_hour
    FROM stay_windows
    QUALIFY row_number() OVER (PARTITION BY stay_id ORDER BY end_minute DESC, window_name) = 1
)

SELECT stay_id, window_name, index_minute, CAST(hours.hour AS INTEGER) AS hour
FROM longest
CROSS JOIN generate_series(0, longest.last_hour) AS hours (hour)
