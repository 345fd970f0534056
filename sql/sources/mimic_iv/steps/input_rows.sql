-- The one scan of inputevents.
SELECT
    records.stay_id,
    inputevents.itemid,
    inputevents.amount,
    lower(inputevents.amountuom) AS amount_unit,
    inputevents.rate,
    lower(inputevents.rateuom) AS rate_unit,
    inputevents.patientweight,
    inputevents.ordercategoryname,
    inputevents.ordercategorydescription,
    minutes_between(records.intime, inputevents.starttime) AS start_minute,
    minutes_between(records.intime, inputevents.endtime) AS end_minute
FROM inputevents
INNER JOIN records ON inputevents.stay_id = records.linked_id
WHERE
    minutes_between(records.intime, inputevents.starttime) BETWEEN records.from_minute AND CASE
        WHEN inputevents.itemid IN (SELECT itemid FROM mimic_iv_events)
            THEN greatest(records.to_minute, records.kidney_minute)
        ELSE records.to_minute
    END
