-- Vasoactive drugs. A row is a rate at one moment, whose unit is the last bracket of the drug's name;
-- a rate of 0 is a pump that is off. The treatment list adds drugs that the pumps do not report, with
-- at most a band for the dose.
WITH rates AS (
    SELECT
        records.stay_id,
        infusiondrug.infusionoffset + records.shift AS minute,
        lower(infusiondrug.drugname) AS name,
        number(infusiondrug.drugrate) AS rate,
        number(infusiondrug.infusionrate) AS ml_per_hour,
        coalesce(number(infusiondrug.patientweight), patient.admissionweight) AS weight
    FROM infusiondrug
    INNER JOIN records ON infusiondrug.patientunitstayid = records.part_id
    INNER JOIN patient ON records.stay_id = patient.patientunitstayid
    WHERE infusiondrug.infusionoffset BETWEEN records.first_offset AND records.last_offset
),

pumped AS (
    SELECT DISTINCT
        spellings.name,
        patterns.drug,
        regexp_replace(spellings.name, '^.*[(]([^()]*)[)]$', '\1') AS unit
    FROM (SELECT DISTINCT name FROM rates) AS spellings
    INNER JOIN eicu_infusions AS patterns ON spellings.name LIKE lower(patterns.pattern)
    WHERE patterns.evidence = 'infusion'
),

listed AS (
    SELECT DISTINCT spellings.entry, patterns.drug, patterns.dose_above
    FROM (SELECT DISTINCT entry FROM treatment_rows) AS spellings
    INNER JOIN eicu_infusions AS patterns ON lower(spellings.entry) LIKE lower(patterns.pattern)
    WHERE patterns.evidence = 'treatment'
)

SELECT
    rates.stay_id,
    pumped.drug,
    rates.minute AS start_minute,
    rates.minute AS end_minute,
    TRUE AS continuous,
    rates.rate,
    pumped.unit,
    rates.weight,
    CAST(NULL AS DOUBLE) AS dose_above
FROM rates
INNER JOIN pumped ON rates.name = pumped.name
WHERE coalesce(rates.rate, rates.ml_per_hour) > 0
UNION ALL
SELECT
    treatment_rows.stay_id,
    listed.drug,
    treatment_rows.minute AS start_minute,
    treatment_rows.minute AS end_minute,
    TRUE AS continuous,
    NULL AS rate,
    NULL AS unit,
    NULL AS weight,
    listed.dose_above
FROM treatment_rows
INNER JOIN listed ON treatment_rows.entry = listed.entry
