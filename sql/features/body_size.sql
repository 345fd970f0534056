-- The first weight and height in the window.
WITH firsts AS (
    SELECT stay_id, window_name, measure, value
    FROM window_measurements
    WHERE measure IN ('weight', 'height', 'height_from_inches')
    QUALIFY row_number() OVER (PARTITION BY stay_id, window_name, measure ORDER BY minute) = 1
),

sizes AS (
    SELECT
        stay_id,
        window_name,
        max(value) FILTER (WHERE measure = 'weight') AS weight,
        coalesce(
            max(value) FILTER (WHERE measure = 'height'),
            max(value) FILTER (WHERE measure = 'height_from_inches')
        ) AS height
    FROM firsts
    GROUP BY stay_id, window_name
)

SELECT
    stay_id,
    window_name,
    weight,  -- Weight [kg]
    height,  -- Height [cm]
    10000 * weight / (height * height) AS bmi  -- Body mass index [kg/m²]
FROM sizes
