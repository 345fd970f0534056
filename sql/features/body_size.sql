WITH sizes AS (
    SELECT
        stay_id,
        window_name,
        max(value) FILTER (WHERE measure = 'weight') AS weight,
        max(value) FILTER (WHERE measure = 'height') AS height
    FROM window_sizes
    GROUP BY stay_id, window_name
)

SELECT
    stay_id,
    window_name,
    weight,  -- Weight [kg]
    height,  -- Height [cm]
    10000 * weight / (height * height) AS bmi  -- Body mass index [kg/m²]
FROM sizes
