-- The one scan of inputevents_cv. A rate starts at its row's time, and an amount ends there.
SELECT
    records.stay_id,
    inputs.itemid,
    inputs.amount,
    lower(inputs.amountuom) AS amount_unit,
    inputs.rate,
    lower(inputs.rateuom) AS rate_unit,
    coalesce(inputs.stopped IN ('Stopped', 'D/C''d'), FALSE) AS stopped,
    minutes_between(records.intime, inputs.charttime) AS minute
FROM inputevents_cv AS inputs
INNER JOIN records ON inputs.icustay_id = records.linked_id
WHERE
    minutes_between(records.intime, inputs.charttime) BETWEEN records.from_minute AND greatest(
        records.to_minute,
        CASE WHEN inputs.itemid IN (SELECT itemid FROM mimic_iii_events) THEN records.kidney_minute END
    )
