-- Plausible measurements. Those that share a time, such as arterial and cuff pressures, are averaged.
-- A fallback (a monitor, or blood temperature) stands in until the first ordinary reading.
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
)

SELECT
    averaged.stay_id,
    averaged.measure,
    averaged.minute,
    averaged.known_minute,
    CASE
        WHEN averaged.fallback THEN first_ordinary.known_minute
        -- As published, a result that was ever revised is never seen.
        WHEN $as_published AND averaged.replaced_minute IS NOT NULL THEN averaged.minute
        ELSE averaged.replaced_minute
    END AS replaced_minute,
    -- OASIS's temperature bands have edges at two decimals.
    CASE
        WHEN averaged.measure = 'temperature' THEN rounded(averaged.value, 2)
        ELSE rounded(averaged.value, 6)
    END AS value
FROM averaged
LEFT JOIN first_ordinary
    ON averaged.stay_id = first_ordinary.stay_id AND averaged.measure = first_ordinary.measure
