-- Plausible measurements. Those that share a time, such as arterial and cuff pressures, are averaged.
-- A fallback, such as a monitor, stands in until the first ordinary reading. A PaO2 stands until it
-- is shown to be venous.
-- Some laboratories add potassium to the anion gap and some do not, so it is worked out, without, from
-- each sample. A count of each kind of white cell that is not reported is worked out from its
-- percentage. Laboratories count band forms among the neutrophils.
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
),

differentials AS (
    SELECT standing.*, measures.measure AS cell
    FROM standing
    INNER JOIN measures ON standing.measure = measures.measure || '_percent'
    WHERE measures.unit = '10⁹/L'
),

counts AS (
    SELECT * FROM standing
    WHERE measure IN (SELECT measure FROM measures WHERE unit = '10⁹/L' OR measure = 'bands')
),

-- Band forms are often added to a report later, and the count then changes.
cell_counts AS (
    SELECT
        shares.stay_id,
        shares.cell AS measure,
        shares.minute,
        greatest(shares.known_minute, wbc.known_minute, CASE WHEN banded THEN bands.known_minute END)
            AS known_minute,
        least(
            shares.replaced_minute,
            wbc.replaced_minute,
            CASE
                WHEN banded THEN bands.replaced_minute ELSE known_at(bands.minute, bands.known_minute)
            END,
            known_at(reported.minute, reported.known_minute)
        ) AS replaced_minute,
        rounded(wbc.value * (shares.value + CASE WHEN banded THEN bands.value ELSE 0 END) / 100, 6)
            AS value
    FROM differentials AS shares
    INNER JOIN counts AS wbc
        ON shares.stay_id = wbc.stay_id AND shares.minute = wbc.minute AND wbc.measure = 'wbc'
    LEFT JOIN counts AS reported
        ON
            shares.stay_id = reported.stay_id
            AND shares.minute = reported.minute
            AND shares.cell = reported.measure
    LEFT JOIN counts AS bands
        ON
            shares.stay_id = bands.stay_id
            AND shares.minute = bands.minute
            AND CASE WHEN shares.cell = 'neutrophils' THEN 'bands' END = bands.measure
            AND NOT $neutrophils_without_bands
    CROSS JOIN (VALUES (FALSE), (TRUE)) AS versions (banded)
    WHERE NOT banded OR bands.value IS NOT NULL
)

SELECT stay_id, measure, minute, known_minute, replaced_minute, value
FROM standing
WHERE measure <> 'aniongap' OR $reported_anion_gap
UNION ALL
SELECT stay_id, measure, minute, known_minute, replaced_minute, value
FROM cell_counts
WHERE stands_at(replaced_minute, known_at(minute, known_minute))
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
