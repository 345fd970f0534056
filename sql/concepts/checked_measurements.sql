-- Measurements in common units, each marked as plausible or not. Both databases put Fahrenheit in
-- Celsius fields and give FiO2 as either a fraction or a percentage, so the value tells the scale.
-- A result that is "less than" a limit says something only if that limit is low.
WITH converted AS (
    SELECT
        stay_id,
        measure,
        minute,
        known_minute,
        replaced_minute,
        fallback,
        below,
        CASE
            WHEN measure = 'temperature' AND value > 70 THEN (value - 32) / 1.8
            WHEN measure IN ('fio2', 'fio2_gas') AND value <= 1 THEN 100 * value
            ELSE value
        END AS value
    FROM measurements
    WHERE value IS NOT NULL
)

SELECT
    converted.stay_id,
    converted.measure,
    converted.minute,
    converted.known_minute,
    converted.replaced_minute,
    converted.fallback,
    converted.value,
    converted.value BETWEEN measures.low AND measures.high
    AND NOT (converted.below AND 3 * converted.value > 2 * measures.low + measures.high) AS plausible
FROM converted
INNER JOIN measures ON converted.measure = measures.measure
