-- The one scan of outputevents. CareVue's incontinence, 40085, is a void if it was given a volume.
SELECT
    records.stay_id,
    CASE WHEN outputs.itemid = 40085 AND outputs.value > 0 THEN 40069 ELSE outputs.itemid END AS itemid,
    minutes_between(records.intime, outputs.charttime) AS minute,
    outputs.value AS ml
FROM outputevents AS outputs
INNER JOIN records ON outputs.icustay_id = records.linked_id
WHERE
    coalesce(outputs.iserror, 0) = 0
    AND minutes_between(records.intime, outputs.charttime)
    BETWEEN records.from_minute AND records.kidney_minute
