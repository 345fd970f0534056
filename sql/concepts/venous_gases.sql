-- Gases that cannot be arterial: a PaO2 under 50 mmHg when the nearest SpO2 on each side is 92%
-- or more, and the two are at most 2 h apart. That is known once the second of them is charted.
WITH gases AS (
    SELECT DISTINCT stay_id, minute
    FROM checked_measurements
    WHERE measure = 'pao2' AND value < 50 AND NOT $unchecked_gases
),

nearest AS (
    SELECT gases.stay_id, gases.minute, sides.side, oximetry.minute AS charted_minute, oximetry.value
    FROM gases
    INNER JOIN checked_measurements AS oximetry ON gases.stay_id = oximetry.stay_id
    CROSS JOIN (VALUES (-1), (1)) AS sides (side)
    WHERE
        oximetry.measure IN ('spo2', 'spo2_beside_gas')
        AND oximetry.plausible
        AND NOT oximetry.fallback
        AND sides.side * (oximetry.minute - gases.minute) BETWEEN 0 AND 120
    QUALIFY
        row_number() OVER (
            PARTITION BY gases.stay_id, gases.minute, sides.side
            ORDER BY abs(oximetry.minute - gases.minute), oximetry.value
        ) = 1
)

SELECT stay_id, 'pao2' AS measure, minute, max(charted_minute) AS known_minute
FROM nearest
GROUP BY stay_id, minute
HAVING count(*) = 2 AND min(value) >= 92 AND max(charted_minute) - min(charted_minute) <= 120
