-- MIMIC-IV's ICU stays. Years are shifted for each patient, so age and period are moved on from the
-- anchor year. After cardiac surgery `intime` often falls while the patient is still in theatre;
-- it is kept, as in published work.
-- Its stays include step-down units, which are not ICU here, as on eICU.
-- A patient dies once, so an admission begun within a day after a death (an organ donor's) lies after
-- it. Deaths outside hospital have a date alone, and are followed to a year after the last discharge.
WITH admitted AS (
    SELECT
        admissions.hadm_id,
        admissions.admittime,
        admissions.dischtime,
        admissions.race,
        admissions.hospital_expire_flag = 1 AS died,
        min(
            CASE
                WHEN admissions.hospital_expire_flag = 1
                    THEN coalesce(admissions.deathtime, admissions.dischtime)
            END
        ) OVER (PARTITION BY admissions.subject_id) AS first_death,
        coalesce(admissions.deathtime, admissions.dischtime) AS ended,
        lead(admissions.admittime) OVER (
            PARTITION BY admissions.subject_id ORDER BY admissions.admittime, admissions.hadm_id
        ) AS next_admittime,
        max(admissions.admittime) OVER (PARTITION BY admissions.subject_id) AS last_admittime,
        max(admissions.dischtime) OVER (PARTITION BY admissions.subject_id) AS last_dischtime
    FROM admissions
),

stepped_down AS (
    SELECT stay_id, min(minute) AS minute
    FROM moves
    WHERE minute > 0 AND (unit LIKE '%Stepdown%' OR unit LIKE '%Intermediate%')
    GROUP BY stay_id
),

joined AS (
    SELECT
        icustays.stay_id,
        icustays.hadm_id,
        icustays.subject_id,
        icustays.intime,
        icustays.outtime,
        icustays.first_careunit,
        admitted.admittime,
        admitted.dischtime,
        admitted.next_admittime,
        admitted.last_admittime,
        admitted.last_dischtime,
        admitted.died,
        admitted.race,
        CASE
            WHEN
                minutes_between(admitted.first_death, admitted.admittime) BETWEEN 0 AND 1440
                AND NOT $recorded_times
                THEN admitted.first_death
            WHEN admitted.died THEN admitted.ended
        END AS deathtime,
        coalesce(icustays.first_careunit LIKE '%ICU)' OR icustays.first_careunit LIKE '%(CCU)', TRUE)
        OR $step_down_as_icu AS intensive,
        stepped_down.minute AS step_down_minute,
        patients.dod,
        patients.gender,
        patients.anchor_age,
        CAST(number(left(patients.anchor_year_group, 4)) AS INTEGER) AS anchor_start,
        CAST(year(admitted.admittime) - patients.anchor_year AS INTEGER) AS years_on
    FROM icustays
    LEFT JOIN admitted ON icustays.hadm_id = admitted.hadm_id
    LEFT JOIN stepped_down ON icustays.stay_id = stepped_down.stay_id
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
    intensive,
    row_number() OVER (PARTITION BY subject_id ORDER BY intime, stay_id) AS stay_order,
    FALSE AS order_tied,
    minutes_between(admittime, intime) AS pre_icu_minutes,
    coalesce(
        CASE WHEN intensive AND NOT $step_down_as_icu THEN step_down_minute END,
        minutes_between(intime, outtime)
    ) AS unit_minutes,
    minutes_between(
        admittime,
        CASE
            WHEN next_admittime BETWEEN outtime AND dischtime AND NOT $recorded_times THEN next_admittime
            ELSE dischtime
        END
    ) AS hospital_minutes,
    minutes_between(intime, deathtime) AS death_minute,
    died OR deathtime IS NOT NULL AS hospital_death,
    minutes_between(deathtime, last_admittime) > 1440 AS admitted_again,
    CASE
        WHEN dod >= CAST(last_admittime AS DATE) - INTERVAL '1' DAY
            THEN greatest(
                minutes_between(CAST(CAST(intime AS DATE) AS TIMESTAMP), CAST(dod AS TIMESTAMP)),
                minutes_between(intime, dischtime)
            )
    END AS registered_death_minute,
    greatest(minutes_between(intime, last_dischtime), 0) + 365 * 1440 AS followed_minute
FROM joined
