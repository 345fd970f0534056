-- Adults with invasive ventilation at any time in their ICU stay.
-- parameter: min_age = 18; Youngest age, in years
-- parameter: first_stay_only = true; Keep only each patient's first qualifying stay
-- parameter: min_icu_hours = 0; Shortest ICU stay
-- parameter: from_onset = false; Time zero is when the patient was first known to qualify
-- population: adults in intensive care with invasive ventilation
-- excluded by has_icu_time: No time in an ICU
-- excluded by adult: Age under $min_age, or not recorded
-- excluded by ventilated: No invasive ventilation
-- excluded by first_stay with first_stay_only: Not the patient's first such stay
-- excluded by long_enough with min_icu_hours: In the ICU for under $min_icu_hours h, or not known
WITH charts_needed AS (
    SELECT stay_id FROM stays WHERE intensive AND age >= $min_age
),

starts AS (
    SELECT stay_id, min(start_minute) AS minute
    FROM ventilation_episodes
    INNER JOIN charts_needed USING (stay_id)
    WHERE support = 'invasive'
    GROUP BY stay_id
),

candidates AS (
    SELECT
        stays.*,
        stays.icu_minutes > 0 AS has_icu_time,
        stays.age >= $min_age AS adult,
        stays.icu_minutes > starts.minute AS ventilated,
        CASE WHEN $from_onset THEN starts.minute ELSE 0 END AS index_minute
    FROM stays
    LEFT JOIN starts ON stays.stay_id = starts.stay_id
)

SELECT
    stay_id,
    index_minute,  -- The start of ventilation
    has_icu_time,  -- ICU stay longer than zero
    adult,  -- Aged $min_age or over
    ventilated,  -- Invasive ventilation
    NOT $first_stay_only
    OR stay_order = min(stay_order) FILTER (WHERE has_icu_time AND adult AND ventilated)
        OVER (PARTITION BY patient_id) AS first_stay,  -- The patient's first such stay
    icu_minutes >= 60 * $min_icu_hours AS long_enough  -- In the ICU for at least $min_icu_hours h
FROM candidates
