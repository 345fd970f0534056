-- The PaO2/FiO2 ratio of each arterial gas. FiO2 is the gas's own, or else the latest charted in the
-- 4 h before it; room air is never assumed. No PaO2 can exceed the 713 mmHg of pure oxygen times
-- FiO2, so a higher ratio was made with an FiO2 that the patient was not breathing.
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
INNER JOIN stay_windows
    ON ratios.stay_id = stay_windows.stay_id AND ratios.window_name = stay_windows.window_name
LEFT JOIN ventilation_spells AS episodes
    ON
        ratios.stay_id = episodes.stay_id
        AND ratios.minute >= episodes.start_minute - stay_windows.index_minute
        AND ratios.minute <= episodes.end_minute - stay_windows.index_minute
WHERE ratios.ratio <= 713 OR $unchecked_gases
GROUP BY ratios.stay_id, ratios.window_name, ratios.minute, ratios.ratio
