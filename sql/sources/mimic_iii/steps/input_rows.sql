-- The inputs of both systems, as one stay can have rows of each. MetaVision's `Rewritten` rows were
-- never given. CareVue's amount counts whole at its time; a drip under a typed label has only that.
SELECT
    records.stay_id,
    inputs.itemid,
    inputs.amount,
    lower(inputs.amountuom) AS amount_unit,
    inputs.rate,
    lower(inputs.rateuom) AS rate_unit,
    inputs.patientweight,
    inputs.ordercategoryname,
    inputs.ordercategorydescription,
    minutes_between(records.intime, inputs.starttime) AS start_minute,
    minutes_between(records.intime, inputs.endtime) AS end_minute
FROM inputevents_mv AS inputs
INNER JOIN records ON inputs.icustay_id = records.linked_id
WHERE
    coalesce(inputs.statusdescription, '') <> 'Rewritten'
    AND minutes_between(records.intime, inputs.starttime) BETWEEN records.from_minute AND greatest(
        records.to_minute,
        CASE WHEN inputs.itemid IN (SELECT itemid FROM mimic_iii_events) THEN records.kidney_minute END
    )
UNION ALL
SELECT
    stay_id, itemid, amount, amount_unit, NULL, NULL, NULL, NULL,
    CASE WHEN itemid >= 40000 THEN 'Continuous' END, minute AS start_minute, minute AS end_minute
FROM carevue_inputs
WHERE amount > 0
UNION ALL
SELECT stay_id, itemid, NULL, '', rate, rate_unit, kg, NULL, NULL, start_minute, end_minute
FROM carevue_rates
