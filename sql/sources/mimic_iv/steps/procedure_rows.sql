-- The one scan of procedureevents.
SELECT
    records.stay_id,
    procedureevents.itemid,
    minutes_between(records.intime, procedureevents.starttime) AS start_minute,
    minutes_between(records.intime, procedureevents.endtime) AS end_minute
FROM procedureevents
INNER JOIN records ON procedureevents.stay_id = records.linked_id
WHERE minutes_between(records.intime, procedureevents.starttime) >= records.from_minute
