-- Adults in intensive care after coronary bypass surgery (Liu et al., prolonged stay after CABG).
-- The paper leaves these open:
-- * The stay is the one that follows the operation, which need not be the admission's first. On eICU
--   it is the one admitted with a CABG diagnosis, as a text search also finds past operations and
--   "no previous CABG".
-- * Time zero is the operation, as MIMIC-IV joins days in the ICU before it to the stay after it.
-- * "First CABG" is settled before age and hospital stay, so a second operation never stands in
--   for a first one that was left out.
-- parameter: min_age = 18; Youngest age, in years
-- parameter: first_stay_only = true; Keep only each patient's first qualifying stay
-- parameter: require_icu_time = true; Leave out step-down stays and stays of no length
-- parameter: min_hospital_hours = 24; Shortest hospital stay
-- parameter: from_operation = true; Time zero is the operation, if that came after ICU admission
-- parameter: papers_codes = false; The paper's codes and text search pick the stays
-- published: from_operation = false, papers_codes = true
-- also writes: hourly_fluids
-- population: adults in intensive care after coronary bypass surgery
-- excluded by after_cabg: Not an ICU stay after CABG
-- excluded by has_icu_time with require_icu_time: No time in an ICU
-- excluded by first_cabg with first_stay_only: Not the patient's first CABG
-- excluded by adult: Age under $min_age, or not recorded
-- excluded by long_enough with min_hospital_hours: In hospital for under $min_hospital_hours h,
--   or not known
WITH operations AS (
    SELECT
        stay_id,
        CASE WHEN $from_operation THEN greatest(min(minute), 0) ELSE 0 END AS index_minute
    FROM procedures
    WHERE
        CASE
            WHEN $papers_codes THEN procedure = 'cabg_as_published'
            ELSE procedure = 'cabg' AND led_to_stay
        END
    GROUP BY stay_id
),

candidates AS (
    SELECT
        stays.*,
        operations.index_minute,
        operations.stay_id IS NOT NULL AS after_cabg,
        NOT $require_icu_time OR stays.icu_minutes > operations.index_minute AS has_icu_time
    FROM stays
    LEFT JOIN operations ON stays.stay_id = operations.stay_id
)

SELECT
    stay_id,
    index_minute,  -- The operation
    after_cabg,  -- ICU stay after CABG
    has_icu_time,  -- ICU stay longer than zero
    NOT $first_stay_only
    OR stay_order = min(stay_order) FILTER (WHERE after_cabg AND has_icu_time)
        OVER (PARTITION BY patient_id) AS first_cabg,  -- The patient's first CABG
    age >= $min_age AS adult,  -- Aged $min_age or over
    hospital_minutes >= 60 * $min_hospital_hours
        AS long_enough  -- In hospital for at least $min_hospital_hours h
FROM candidates
