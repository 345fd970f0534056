-- The admission's drug orders. MetaVision also times each dose of an antibiotic, and the first of them
-- shows that its order was due.
SELECT stay_id, drug AS name, CAST(NULL AS BIGINT) AS hicl, minute, route
FROM prescription_rows
UNION ALL
SELECT clocks.stay_id, items.label, NULL, min(minutes_between(clocks.intime, inputs.starttime)), NULL
FROM inputevents_mv AS inputs
INNER JOIN clocks ON inputs.hadm_id = clocks.hadm_id
INNER JOIN item_dictionary AS items ON inputs.itemid = items.itemid
WHERE
    left(inputs.ordercategoryname, 3) IN ('08-', '09-')
    AND lower(inputs.amountuom) <> 'ml'
    AND coalesce(inputs.statusdescription, '') <> 'Rewritten'
GROUP BY clocks.stay_id, items.label
