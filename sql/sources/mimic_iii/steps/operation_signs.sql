-- Signs that a patient with a coded operation had come from theatre: a note of it, theatre's fluids, or,
-- less surely, a ventilator.
WITH signs AS (
    SELECT icustay_id, charttime AS happened, itemid = 640 AND value = 'OR Received' AS from_theatre
    FROM chartevents
    WHERE
        itemid IN (SELECT itemid FROM mimic_iii_support WHERE support = 'invasive' UNION SELECT 640)
        AND coalesce(error, 0) = 0
        AND value IN (
            SELECT value FROM mimic_iii_support WHERE support = 'invasive' UNION SELECT 'OR Received'
        )
    UNION ALL
    SELECT icustay_id, charttime, TRUE
    FROM inputevents_cv
    WHERE itemid IN (SELECT itemid FROM mimic_iii_items WHERE role = 'theatre') AND amount > 0
    UNION ALL
    SELECT icustay_id, starttime, TRUE
    FROM inputevents_mv
    WHERE
        itemid IN (SELECT itemid FROM mimic_iii_items WHERE role = 'theatre')
        AND coalesce(statusdescription, '') <> 'Rewritten'
    UNION ALL
    SELECT icustay_id, starttime, itemid IN (SELECT itemid FROM mimic_iii_items WHERE role = 'theatre')
    FROM procedureevents_mv
    WHERE
        itemid IN (SELECT itemid FROM mimic_iii_items WHERE role = 'theatre' OR name = 'invasive')
        AND coalesce(statusdescription, '') <> 'Rewritten'
)

SELECT DISTINCT
    icu_stays.stay_id,
    minutes_between(icu_stays.intime, signs.happened) AS minute,
    signs.from_theatre
FROM signs
INNER JOIN icu_stays ON signs.icustay_id = icu_stays.stay_id
WHERE icu_stays.hadm_id IN (SELECT hadm_id FROM admission_procedures WHERE kind <> 'untimed')
