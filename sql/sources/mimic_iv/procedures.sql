-- Coded procedures of the admission. They have a date but no time, so each is known when its day
-- ends, except heart surgery on the day of arrival in the cardiac surgical unit, which is known then.
-- The stay that a procedure led to is the one begun that day (in that unit, if there are two), else
-- the one running that night, else the next one, else the one that ended that day.
WITH meanings AS (
    SELECT used.icd_version, used.icd_code, codes.procedure, max(codes.arteries) AS arteries
    FROM (SELECT DISTINCT icd_version, icd_code FROM procedures_icd) AS used
    INNER JOIN procedure_codes AS codes
        ON
            used.icd_version = codes.icd_version
            AND used.icd_code LIKE codes.pattern
            AND used.icd_code NOT LIKE coalesce(codes.except_pattern, '')
    GROUP BY used.icd_version, used.icd_code, codes.procedure
),

coded AS (
    SELECT
        procedures_icd.hadm_id,
        CAST(procedures_icd.chartdate AS TIMESTAMP) AS day_start,
        meanings.procedure,
        sum(meanings.arteries) AS arteries
    FROM procedures_icd
    INNER JOIN meanings
        ON
            procedures_icd.icd_version = meanings.icd_version
            AND procedures_icd.icd_code = meanings.icd_code
    GROUP BY procedures_icd.hadm_id, procedures_icd.chartdate, meanings.procedure
),

timed AS (
    SELECT
        icustays.stay_id,
        coded.hadm_id,
        coded.procedure,
        coded.arteries,
        coded.day_start,
        coalesce(icustays.first_careunit LIKE '%(CVICU)', FALSE) AS surgical_unit,
        minutes_between(coded.day_start, icustays.intime) AS arrival,
        minutes_between(coded.day_start, icustays.outtime) AS departure
    FROM coded
    INNER JOIN icustays ON coded.hadm_id = icustays.hadm_id
),

ranked AS (
    SELECT
        timed.*,
        CASE
            WHEN arrival >= 0 AND arrival < 1440 THEN CASE WHEN surgical_unit THEN 1 ELSE 2 END
            WHEN arrival < 0 AND coalesce(departure >= 1440, TRUE) THEN 3
            WHEN arrival >= 1440 THEN 4
            WHEN departure >= 0 THEN 5
        END AS nearness
    FROM timed
)

SELECT
    stay_id,
    procedure,
    CAST(arteries AS INTEGER) AS arteries,
    CASE
        WHEN nearness = 1 AND procedure IN ('cabg', 'cabg_as_published', 'valve_surgery') THEN 0
        ELSE coalesce(1440 - arrival, 1e9)
    END AS known_minute,
    nearness IS NOT NULL
    AND row_number() OVER (
        PARTITION BY hadm_id, procedure, day_start ORDER BY nearness NULLS LAST, arrival, stay_id
    ) = 1 AS led_to_stay
FROM ranked
