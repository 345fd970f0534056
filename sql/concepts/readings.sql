-- Plausible measurements. Those that share a time, such as arterial and cuff pressures, are averaged.
-- A fallback, such as a monitor, stands in until the first ordinary reading. A PaO2 stands until it
-- is shown to be venous.
-- Some laboratories add potassium to the anion gap and some do not, so it is worked out, without, from
-- each sample.
WITH averaged AS (
    SELECT
        stay_id,
        measure,
        minute,
        known_minute,
        replaced_minute,
        fallback,
        avg(value) AS value
    FROM checked_measurements
    WHERE plausible
    GROUP BY stay_id, measure, minute, known_minute, replaced_minute, fallback
),

first_ordinary AS (
    SELECT stay_id, measure, min(known_minute) AS known_minute
    FROM checked_measurements
    WHERE plausible AND NOT fallback
    GROUP BY stay_id, measure
),

standing AS (
    SELECT
        averaged.stay_id,
        averaged.measure,
        averaged.minute,
        averaged.known_minute,
        least(
            averaged.replaced_minute,
            CASE WHEN averaged.fallback THEN first_ordinary.known_minute END,
            venous_gases.known_minute,
            -- In hindsight, a result that was ever revised is never seen.
            CASE WHEN $whole_admission AND averaged.replaced_minute IS NOT NULL THEN averaged.minute END
        ) AS replaced_minute,
        -- OASIS's temperature bands have edges at two decimals.
        CASE
            WHEN averaged.measure = 'temperature' THEN rounded(averaged.value, 2)
            ELSE rounded(averaged.value, 6)
        END AS value
    FROM averaged
    LEFT JOIN first_ordinary
        ON averaged.stay_id = first_ordinary.stay_id AND averaged.measure = first_ordinary.measure
    LEFT JOIN venous_gases
        ON
            averaged.stay_id = venous_gases.stay_id
            AND averaged.measure = venous_gases.measure
            AND averaged.minute = venous_gases.minute
),

electrolytes AS (
    SELECT * FROM standing
    WHERE measure IN ('sodium', 'chloride', 'bicarbonate') AND NOT $reported_anion_gap
),

anion_gaps AS (
    SELECT
        sodium.stay_id,
        sodium.minute,
        greatest(sodium.known_minute, chloride.known_minute, bicarbonate.known_minute) AS known_minute,
        least(sodium.replaced_minute, chloride.replaced_minute, bicarbonate.replaced_minute)
            AS replaced_minute,
        rounded(sodium.value - chloride.value - bicarbonate.value, 6) AS value
    FROM electrolytes AS sodium
    INNER JOIN electrolytes AS chloride
        ON sodium.stay_id = chloride.stay_id AND sodium.minute = chloride.minute
    INNER JOIN electrolytes AS bicarbonate
        ON sodium.stay_id = bicarbonate.stay_id AND sodium.minute = bicarbonate.minute
    WHERE
        sodium.measure = 'sodium'
        AND chloride.measure = 'chloride'
        AND bicarbonate.measure = 'bicarbonate'
)

SELECT stay_id, measure, minute, known_minute, replaced_minute, value
FROM standing
WHERE measure <> 'aniongap' OR $reported_anion_gap
UNION ALL
SELECT
    anion_gaps.stay_id,
    measures.measure,
    anion_gaps.minute,
    anion_gaps.known_minute,
    anion_gaps.replaced_minute,
    anion_gaps.value
FROM anion_gaps
INNER JOIN measures ON measures.measure = 'aniongap'
WHERE
    anion_gaps.value BETWEEN measures.low AND measures.high
    AND coalesce(anion_gaps.replaced_minute > anion_gaps.known_minute, TRUE)
