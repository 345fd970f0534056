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
),

-- What goes in at time zero belongs to the first hour.
hourly AS (
    SELECT
        hours.stay_id,
        hours.hour,
        exact_sum(
            CASE
                WHEN given.end_minute > given.start_minute
                    THEN
                        given.ml / (given.end_minute - given.start_minute) * (
                            least(given.end_minute, 60 * hours.hour)
                            - greatest(given.start_minute, 60 * (hours.hour - 1))
                        )
                ELSE given.ml
            END
        ) AS ml
    FROM hours
    LEFT JOIN (SELECT * FROM window_fluids WHERE kind = 'intake' AND plausible) AS given
        ON
            hours.stay_id = given.stay_id
            AND hours.window_name = given.window_name
            AND given.start_minute <= 60 * hours.hour
            AND (given.end_minute > 60 * (hours.hour - 1) OR hours.hour = 1)
    GROUP BY hours.stay_id, hours.hour
)

SELECT
    stay_id,
    hour,
    rounded(sum(coalesce(ml, 0)) OVER (PARTITION BY stay_id ORDER BY hour), 3) AS cumulative_intake
FROM hourly
