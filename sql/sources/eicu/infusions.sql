-- Drugs by pump. The treatment list adds drugs that the pumps do not report, with at most a band for
-- the dose.
WITH names AS (
    SELECT DISTINCT evidence, name, drug, dose_above, unit FROM infusion_names
)

SELECT
    pump_rows.stay_id,
    names.drug,
    pump_rows.minute AS start_minute,
    pump_rows.minute AS end_minute,
    TRUE AS continuous,
    pump_rows.rate,
    names.unit,
    pump_rows.weight,
    CAST(NULL AS DOUBLE) AS dose_above
FROM pump_rows
INNER JOIN names ON pump_rows.name = names.name AND names.evidence = 'infusion'
UNION ALL
SELECT
    treatment_rows.stay_id,
    names.drug,
    treatment_rows.minute AS start_minute,
    treatment_rows.minute AS end_minute,
    TRUE AS continuous,
    NULL AS rate,
    NULL AS unit,
    NULL AS weight,
    names.dose_above
FROM treatment_rows
INNER JOIN names ON treatment_rows.entry = names.name AND names.evidence = 'treatment'
