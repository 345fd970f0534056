-- The one scan of outputevents.
SELECT
    records.stay_id,
    outputevents.itemid,
    minutes_between(records.intime, outputevents.charttime) AS minute,
    outputevents.value AS ml
FROM outputevents
INNER JOIN records ON outputevents.stay_id = records.linked_id
WHERE
    minutes_between(records.intime, outputevents.charttime)
    BETWEEN records.from_minute AND records.kidney_minute
