-- Drugs by pump or push. A few rows in mg/kg/min with a weight of 1 are really in mcg/kg/min.
SELECT
    input_rows.stay_id,
    items.name AS drug,
    input_rows.start_minute,
    input_rows.end_minute,
    input_rows.rate IS NOT NULL
    OR coalesce(input_rows.ordercategorydescription LIKE 'Continuous%', FALSE) AS continuous,
    input_rows.rate,
    CASE
        WHEN input_rows.rate_unit = 'mg/kg/min' AND input_rows.patientweight = 1 THEN 'mcg/kg/min'
        ELSE input_rows.rate_unit
    END AS unit,
    input_rows.patientweight AS weight,
    CAST(NULL AS DOUBLE) AS dose_above
FROM input_rows
INNER JOIN mimic_iv_items AS items ON input_rows.itemid = items.itemid
WHERE items.role = 'infusion' AND coalesce(input_rows.rate, input_rows.amount) > 0
