-- Each GCS in the window that had not been set aside when it ended. If all had been, the last
-- unsedated one stands, or else 15, as the published scores ask.
WITH judged AS (
    SELECT
        stay_windows.stay_id,
        stay_windows.window_name,
        examined.minute - stay_windows.index_minute AS minute,
        examined.minute >= stay_windows.start_minute AS inside,
        examined.gcs,
        examined.eyes,
        examined.verbal,
        examined.motor,
        NOT stands_at(examined.set_aside_minute, stay_windows.end_minute) AS set_aside
    FROM coma_examinations AS examined
    INNER JOIN stay_windows ON examined.stay_id = stay_windows.stay_id
    WHERE examined.minute <= stay_windows.end_minute
),

all_set_aside AS (
    SELECT stay_id, window_name, min(minute) AS minute
    FROM judged
    WHERE inside AND (set_aside OR gcs IS NOT NULL)
    GROUP BY stay_id, window_name
    HAVING bool_and(set_aside)
),

last_before AS (
    SELECT stay_id, window_name, gcs, eyes, verbal, motor
    FROM judged
    WHERE NOT inside AND NOT set_aside AND gcs IS NOT NULL
    QUALIFY
        row_number() OVER (
            PARTITION BY stay_id, window_name ORDER BY minute DESC, gcs, motor, eyes, verbal
        ) = 1
)

SELECT DISTINCT stay_id, window_name, minute, gcs, eyes, verbal, motor
FROM judged
WHERE inside AND NOT set_aside
UNION ALL
SELECT stay_id, window_name, all_set_aside.minute, coalesce(gcs, 15) AS gcs, eyes, verbal, motor
FROM all_set_aside
LEFT JOIN last_before USING (stay_id, window_name)
