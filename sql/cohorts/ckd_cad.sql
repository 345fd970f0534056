-- Adults in intensive care with chronic kidney disease and coronary artery disease.
-- The paper leaves these open:
-- * CKD is 585 or N18, and CAD is 410-414 or I20-I25, coded in this admission. On eICU they come
--   from this stay's problem list (codes or strings) or past history.
-- * "First admission" is the patient's first ICU stay with both diseases, settled before the
--   remaining criteria.
-- * The baseline creatinine may come from the emergency department.
-- * Leaving out patients with over 30% missing depends on the window and on the predictors, so the
--   study does that and shows it in its flow chart.
-- parameter: min_age = 18; Youngest age, in years
-- parameter: first_stay_only = true; Keep only each patient's first qualifying stay
-- parameter: require_icu_time = true; Leave out step-down stays and stays of no length
-- parameter: min_icu_hours = 6; Shortest ICU stay
-- parameter: require_creatinine = true; A creatinine from the admission is needed
-- parameter: problem_list_only = false; eICU's past history does not count
-- published: problem_list_only = true
-- published window: stay
-- population: adults in intensive care with chronic kidney disease and coronary artery disease
-- excluded by ckd: No chronic kidney disease
-- excluded by cad: No coronary artery disease
-- excluded by has_icu_time with require_icu_time: No time in an ICU
-- excluded by first_stay with first_stay_only: Not the patient's first such stay
-- excluded by adult: Age under $min_age, or not recorded
-- excluded by long_enough with min_icu_hours: In the ICU for under $min_icu_hours h, or not known
-- excluded by has_baseline with require_creatinine: No baseline creatinine
WITH diseases AS (
    SELECT
        stay_id,
        bool_or(condition = 'ckd') AS ckd,
        bool_or(condition = 'cad') AS cad
    FROM conditions
    WHERE
        origin = 'this_stay'
        AND evidence <> 'admission_diagnosis'
        AND NOT ($problem_list_only AND evidence = 'history')
    GROUP BY stay_id
),

candidates AS (
    SELECT
        stays.*,
        diseases.ckd,
        diseases.cad,
        NOT $require_icu_time OR stays.icu_minutes > 0 AS has_icu_time,
        tested.stay_id IS NOT NULL AS has_creatinine
    FROM stays
    LEFT JOIN diseases ON stays.stay_id = diseases.stay_id
    LEFT JOIN (SELECT DISTINCT stay_id FROM creatinines) AS tested ON stays.stay_id = tested.stay_id
)

SELECT
    stay_id,
    ckd,  -- Chronic kidney disease
    cad,  -- Coronary artery disease
    has_icu_time,  -- ICU stay longer than zero
    NOT $first_stay_only
    OR stay_order = min(stay_order) FILTER (WHERE ckd AND cad AND has_icu_time)
        OVER (PARTITION BY patient_id) AS first_stay,  -- The patient's first such stay
    age >= $min_age AS adult,  -- Aged $min_age or over
    icu_minutes >= 60 * $min_icu_hours AS long_enough,  -- In the ICU for at least $min_icu_hours h
    NOT $require_creatinine OR has_creatinine AS has_baseline  -- Baseline creatinine measured
FROM candidates
