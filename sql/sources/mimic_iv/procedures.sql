-- Coded procedures of the admission. They have a date but no time, so each is known when its day
-- ends. Heart surgery is timed by that day's entry to the cardiac surgical unit, or by the return
-- from theatre. The stay that a procedure led to is the one in which it can be timed, else the one
-- begun that day, else the one running that night, else one begun the next day, else the one that
-- ended that day.
WITH meanings AS (
    SELECT icd_version, icd_code, procedure, max(arteries) AS arteries
    FROM procedure_meanings
    GROUP BY icd_version, icd_code, procedure
),

coded AS (
    SELECT
        procedures_icd.hadm_id,
        CAST(procedures_icd.chartdate AS TIMESTAMP) AS day_start,
        meanings.procedure,
        sum(meanings.arteries) AS arteries,
        bool_or(procedures_icd.seq_num = 1) AS principal
    FROM procedures_icd
    INNER JOIN meanings
        ON
            procedures_icd.icd_version = meanings.icd_version
            AND procedures_icd.icd_code = meanings.icd_code
    GROUP BY procedures_icd.hadm_id, procedures_icd.chartdate, meanings.procedure
),

dated AS (
    SELECT
        icustays.stay_id,
        coded.hadm_id,
        coded.procedure,
        coded.arteries,
        coded.principal,
        coded.day_start,
        minutes_between(coded.day_start, icustays.intime) AS arrival,
        minutes_between(coded.day_start, icustays.outtime) AS departure
    FROM coded
    INNER JOIN icustays ON coded.hadm_id = icustays.hadm_id
),

signs AS (
    SELECT stay_id, minute FROM cardiac_entries
    UNION ALL
    SELECT icustays.stay_id, minutes_between(icustays.intime, procedureevents.starttime)
    FROM procedureevents
    INNER JOIN icustays ON procedureevents.stay_id = icustays.stay_id
    WHERE procedureevents.itemid IN (SELECT itemid FROM mimic_iv_items WHERE role = 'theatre')
),

timed AS (
    SELECT dated.stay_id, dated.procedure, dated.day_start, min(signs.minute) AS minute
    FROM dated
    INNER JOIN signs ON dated.stay_id = signs.stay_id
    WHERE
        dated.procedure IN (SELECT name FROM vocabulary WHERE heart_surgery)
        AND dated.arrival + signs.minute >= 0
        AND dated.arrival + signs.minute < 1440
    GROUP BY dated.stay_id, dated.procedure, dated.day_start
),

ranked AS (
    SELECT
        dated.*,
        timed.minute,
        CASE
            WHEN timed.minute IS NOT NULL THEN 1
            WHEN dated.arrival >= 0 AND dated.arrival < 1440 THEN 2
            WHEN dated.arrival < 0 AND coalesce(dated.departure >= 1440, TRUE) THEN 3
            WHEN dated.arrival >= 1440 AND dated.arrival < 2880 THEN 4
            WHEN dated.arrival < 0 AND dated.departure >= 0 THEN 5
        END AS nearness
    FROM dated
    LEFT JOIN timed
        ON
            dated.stay_id = timed.stay_id
            AND dated.procedure = timed.procedure
            AND dated.day_start = timed.day_start
)

SELECT
    stay_id,
    procedure,
    CAST(arteries AS INTEGER) AS arteries,
    coalesce(minute, CASE WHEN nearness = 2 THEN 0 END, 1440 - arrival) AS minute,
    coalesce(minute, 1440 - arrival, 1e9) AS known_minute,
    nearness IS NOT NULL
    AND row_number() OVER (
        PARTITION BY hadm_id, procedure, day_start ORDER BY nearness NULLS LAST, arrival, stay_id
    ) = 1 AS led_to_stay,
    principal
FROM ranked
