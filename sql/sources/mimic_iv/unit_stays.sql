-- MIMIC-IV's ICU stays. Years are shifted for each patient, so age and period are moved on from the
-- anchor year. After cardiac surgery `intime` often falls while the patient is still in theatre;
-- it is kept, as in published work.
WITH joined AS (
    SELECT
        icustays.stay_id,
        icustays.hadm_id,
        icustays.subject_id,
        icustays.intime,
        icustays.outtime,
        icustays.first_careunit,
        admissions.admittime,
        admissions.dischtime,
        admissions.deathtime,
        admissions.hospital_expire_flag,
        admissions.race,
        patients.gender,
        patients.anchor_age,
        CAST(number(left(patients.anchor_year_group, 4)) AS INTEGER) AS anchor_start,
        CAST(year(admissions.admittime) - patients.anchor_year AS INTEGER) AS years_on
    FROM icustays
    LEFT JOIN admissions ON icustays.hadm_id = admissions.hadm_id
    LEFT JOIN patients ON icustays.subject_id = patients.subject_id
)

SELECT
    CAST(stay_id AS BIGINT) AS stay_id,
    CAST(hadm_id AS BIGINT) AS admission_id,
    CAST(subject_id AS TEXT) AS patient_id,
    'mimic-iv' AS site,
    CAST(anchor_start + years_on AS TEXT) || '-' || CAST(anchor_start + years_on + 2 AS TEXT) AS period,
    CAST(anchor_age + years_on AS INTEGER) AS age,
    CASE gender WHEN 'F' THEN 1 WHEN 'M' THEN 0 END AS female,
    CASE
        WHEN race LIKE 'WHITE%' OR race = 'PORTUGUESE' THEN 'white'
        WHEN race LIKE 'BLACK%' THEN 'black'
        WHEN race LIKE 'HISPANIC%' OR race = 'SOUTH AMERICAN' THEN 'hispanic'
        WHEN race LIKE 'ASIAN%' THEN 'asian'
        ELSE 'other or unknown'
    END AS race,
    CASE
        WHEN first_careunit LIKE '%(CVICU)' OR first_careunit LIKE '%(CCU)' THEN 'cardiac'
        WHEN first_careunit LIKE 'Neuro%' THEN 'neurological'
        WHEN first_careunit LIKE '%(MICU)' THEN 'medical'
        WHEN first_careunit LIKE '%(SICU)' OR first_careunit LIKE '%(TSICU)' THEN 'surgical'
        ELSE 'mixed'
    END AS unit_type,
    TRUE AS intensive,
    row_number() OVER (PARTITION BY subject_id ORDER BY intime, stay_id) AS stay_order,
    FALSE AS order_tied,
    minutes_between(admittime, intime) AS pre_icu_minutes,
    minutes_between(intime, outtime) AS unit_minutes,
    minutes_between(admittime, dischtime) AS hospital_minutes,
    CASE
        WHEN hospital_expire_flag = 1 THEN minutes_between(intime, coalesce(deathtime, dischtime))
    END AS death_minute,
    hospital_expire_flag = 1 AS hospital_death
FROM joined
