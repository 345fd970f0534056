-- Each arterial PaO2 with its FiO2: the gas's own, or else the latest charted in the 4 h before it.
-- Room air is never assumed. A pair stands until a nearer FiO2 is known. No PaO2 can exceed the 713 mmHg
-- of pure oxygen times FiO2, so a higher ratio was made with an FiO2 that the patient was not breathing.
-- reads only the measures: pao2, fio2, fio2_gas
WITH pairs AS (
    SELECT
        gases.stay_id,
        gases.minute,
        gases.value AS pao2,
        oxygen.value AS fio2,
        known_at(gases.minute, gases.known_minute) AS gas_known_minute,
        known_at(oxygen.minute, oxygen.known_minute) AS oxygen_known_minute,
        least(gases.replaced_minute, oxygen.replaced_minute) AS replaced_minute,
        CASE WHEN oxygen.measure = 'fio2_gas' THEN -1 ELSE gases.minute - oxygen.minute END AS distance
    FROM readings AS gases
    INNER JOIN readings AS oxygen ON gases.stay_id = oxygen.stay_id
    WHERE
        gases.measure = 'pao2'
        AND oxygen.measure IN ('fio2', 'fio2_gas')
        AND oxygen.minute <= gases.minute
        AND oxygen.minute >= gases.minute - CASE WHEN oxygen.measure = 'fio2_gas' THEN 0 ELSE 240 END
),

ratios AS (
    SELECT
        stay_id,
        minute,
        greatest(gas_known_minute, oxygen_known_minute) AS known_minute,
        least(
            replaced_minute,
            min(oxygen_known_minute) OVER (
                PARTITION BY stay_id, minute ORDER BY distance
                RANGE BETWEEN UNBOUNDED PRECEDING AND 0.001 PRECEDING
            )
        ) AS replaced_minute,
        pao2,
        fio2,
        rounded(100 * pao2 / fio2, 6) AS ratio
    FROM pairs
)

SELECT
    ratios.stay_id,
    ratios.minute,
    ratios.known_minute,
    ratios.replaced_minute,
    ratios.pao2,
    ratios.fio2,
    ratios.ratio,
    count(spells.stay_id) > 0 AS supported,
    coalesce(bool_or(spells.support = 'invasive'), FALSE) AS intubated
FROM ratios
LEFT JOIN ventilation_spells AS spells
    ON
        ratios.stay_id = spells.stay_id
        AND ratios.minute BETWEEN spells.start_minute AND spells.end_minute
WHERE
    stands_at(ratios.replaced_minute, ratios.known_minute)
    AND (ratios.ratio <= 713 OR $unchecked_gases)
GROUP BY
    ratios.stay_id, ratios.minute, ratios.known_minute, ratios.replaced_minute, ratios.pao2, ratios.fio2,
    ratios.ratio
