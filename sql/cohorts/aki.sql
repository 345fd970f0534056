-- Adults with acute kidney injury of any KDIGO stage during their ICU stay, or just before it. A stage
-- that was withdrawn during the stay does not qualify. It can be time zero, as nobody then knew better.
-- parameter: min_age = 18; Youngest age, in years
-- parameter: first_stay_only = true; Keep only each patient's first qualifying stay
-- parameter: min_icu_hours = 0; Shortest ICU stay
-- parameter: from_onset = false; Time zero is when the patient was first known to qualify
-- parameter: min_stage (1 or 2 or 3) = 1; Lowest KDIGO stage
-- population: adults in intensive care with acute kidney injury
-- excluded by has_icu_time: No time in an ICU
-- excluded by adult: Age under $min_age, or not recorded
-- excluded by injured: No kidney injury of KDIGO stage $min_stage or more
-- excluded by first_stay with first_stay_only: Not the patient's first such stay
-- excluded by long_enough with min_icu_hours: In the ICU for under $min_icu_hours h, or not known
WITH charts_needed AS (
    SELECT stay_id FROM stays WHERE intensive AND age >= $min_age
),

injuries AS (
    SELECT
        stay_id,
        min(known_minute) AS known_minute,
        min(minute) FILTER (WHERE stands_at(replaced_minute, stays.icu_minutes)) AS minute
    FROM kidney_stages
    INNER JOIN charts_needed USING (stay_id)
    INNER JOIN stays USING (stay_id)
    WHERE stage >= $min_stage AND minute >= -60 * $lookback_hours
    GROUP BY stay_id
),

candidates AS (
    SELECT
        stays.*,
        stays.icu_minutes > 0 AS has_icu_time,
        stays.age >= $min_age AS adult,
        stays.icu_minutes >= injuries.minute AS injured,
        CASE WHEN $from_onset THEN injuries.known_minute ELSE 0 END AS index_minute
    FROM stays
    LEFT JOIN injuries ON stays.stay_id = injuries.stay_id
)

SELECT
    stay_id,
    index_minute,  -- The recognition of kidney injury
    has_icu_time,  -- ICU stay longer than zero
    adult,  -- Aged $min_age or over
    injured,  -- Kidney injury of KDIGO stage $min_stage or more
    NOT $first_stay_only
    OR stay_order = min(stay_order) FILTER (WHERE has_icu_time AND adult AND injured)
        OVER (PARTITION BY patient_id) AS first_stay,  -- The patient's first such stay
    icu_minutes >= 60 * $min_icu_hours AS long_enough  -- In the ICU for at least $min_icu_hours h
FROM candidates
