-- The PaO2/FiO2 ratio of each arterial gas. FiO2 is the gas's own, or else the latest charted in the
-- 4 h before it; room air is never assumed.
WITH gases AS (
    SELECT stay_id, window_name, minute, value FROM window_measurements WHERE measure = 'pao2'
),

oxygen AS (
    SELECT stay_id, window_name, minute, value, measure = 'fio2_gas' AS on_gas
    FROM window_measurements
    WHERE measure IN ('fio2', 'fio2_gas')
),

ratios AS (
    SELECT
        gases.stay_id,
        gases.window_name,
        gases.minute,
        rounded(100 * gases.value / oxygen.value, 6) AS ratio
    FROM gases
    INNER JOIN oxygen ON gases.stay_id = oxygen.stay_id AND gases.window_name = oxygen.window_name
    WHERE
        oxygen.minute <= gases.minute
        AND oxygen.minute >= gases.minute - CASE WHEN oxygen.on_gas THEN 0 ELSE 240 END
    QUALIFY
        row_number() OVER (
            PARTITION BY gases.stay_id, gases.window_name, gases.minute, gases.value
            ORDER BY oxygen.on_gas DESC, oxygen.minute DESC, oxygen.value DESC
        ) = 1
)

SELECT
    ratios.stay_id,
    ratios.window_name,
    ratios.minute,
    ratios.ratio,
    count(episodes.stay_id) > 0 AS supported
FROM ratios
LEFT JOIN ventilation_episodes AS episodes
    ON
        ratios.stay_id = episodes.stay_id
        AND ratios.minute BETWEEN episodes.start_minute AND episodes.end_minute
GROUP BY ratios.stay_id, ratios.window_name, ratios.minute, ratios.ratio
