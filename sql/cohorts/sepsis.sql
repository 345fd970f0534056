-- Adults with sepsis (Sepsis-3) at any time in their ICU stay. Charts are read only for those with a
-- suspected infection.
-- parameter: min_age = 18; Youngest age, in years
-- parameter: first_stay_only = true; Keep only each patient's first qualifying stay
-- parameter: min_icu_hours = 0; Shortest ICU stay
-- parameter: from_onset = false; Time zero is when the patient was first known to qualify
-- needs has_cultures or infection_from_diagnoses: This source has no cultures, so it cannot show a
--   suspected infection. To go by diagnoses, add --set infection_from_diagnoses=true.
-- population: adults in intensive care with sepsis
-- excluded by has_icu_time: No time in an ICU
-- excluded by adult: Age under $min_age, or not recorded
-- excluded by infected: No suspected infection
-- excluded by septic: No SOFA of 2 or more around the infection
-- excluded by first_stay with first_stay_only: Not the patient's first such stay
-- excluded by long_enough with min_icu_hours: In the ICU for under $min_icu_hours h, or not known
WITH charts_needed AS (
    SELECT DISTINCT stay_id
    FROM suspected_infections
    INNER JOIN stays USING (stay_id)
    WHERE stays.intensive AND stays.age >= $min_age
),

candidates AS (
    SELECT
        stays.*,
        stays.icu_minutes > 0 AS has_icu_time,
        stays.age >= $min_age AS adult,
        charts_needed.stay_id IS NOT NULL AS infected,
        sepsis_onsets.stay_id IS NOT NULL AS septic,
        CASE WHEN $from_onset THEN sepsis_onsets.known_minute ELSE 0 END AS index_minute
    FROM stays
    LEFT JOIN charts_needed ON stays.stay_id = charts_needed.stay_id
    LEFT JOIN sepsis_onsets ON stays.stay_id = sepsis_onsets.stay_id
)

SELECT
    stay_id,
    index_minute,  -- The recognition of sepsis
    has_icu_time,  -- ICU stay longer than zero
    adult,  -- Aged $min_age or over
    infected,  -- Suspected infection
    septic,  -- Sepsis: a SOFA of 2 or more
    NOT $first_stay_only
    OR stay_order = min(stay_order) FILTER (WHERE has_icu_time AND adult AND septic)
        OVER (PARTITION BY patient_id) AS first_stay,  -- The patient's first such stay
    icu_minutes >= 60 * $min_icu_hours AS long_enough  -- In the ICU for at least $min_icu_hours h
FROM candidates
