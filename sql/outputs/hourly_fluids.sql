-- Cumulative fluid intake at each whole hour of the longest window, up to a week, while in the unit.
WITH longest AS (
    SELECT stay_windows.stay_id, stay_windows.window_name, stay_windows.observed_minutes
    FROM stay_windows
    INNER JOIN window_volumes
        ON
            stay_windows.stay_id = window_volumes.stay_id
            AND stay_windows.window_name = window_volumes.window_name
    WHERE window_volumes.intake IS NOT NULL
    QUALIFY
        row_number() OVER (
            PARTITION BY stay_windows.stay_id
            ORDER BY stay_windows.end_minute DESC, stay_windows.window_name
        ) = 1
),

hours AS (
    SELECT longest.stay_id, longest.window_name, CAST(ticks.hour AS INTEGER) AS hour
    FROM longest
    INNER JOIN generate_series(1, 168) AS ticks (hour) ON longest.observed_minutes >= 60 * ticks.hour
)

SELECT
    hours.stay_id,
    hours.hour,
    exact_sum(
        CASE
            WHEN given.end_minute <= 60 * hours.hour THEN given.ml
            WHEN given.start_minute < 60 * hours.hour
                THEN
                    given.ml * (60 * hours.hour - given.start_minute)
                    / (given.end_minute - given.start_minute)
            ELSE 0
        END
    ) AS cumulative_intake
FROM hours
INNER JOIN window_fluids AS given
    ON hours.stay_id = given.stay_id AND hours.window_name = given.window_name
WHERE given.kind = 'intake' AND given.plausible
GROUP BY hours.stay_id, hours.hour
