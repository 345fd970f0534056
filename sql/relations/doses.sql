-- Vasoactive drugs with doses in mcg/kg/min (vasopressin in units/min). A dose that cannot be worked
-- out, such as one in mL/h, is NULL: the drug still counts as given. Pumps store 0.1 as 0.100008,
-- which crosses a SOFA line, so doses are rounded.
WITH converted AS (
    SELECT
        infusions.stay_id,
        infusions.drug,
        infusions.start_minute,
        infusions.end_minute,
        infusions.continuous,
        infusions.dose_above,
        CASE
            WHEN dose_units.in_units <> (infusions.drug = 'vasopressin') THEN NULL
            WHEN dose_units.per_kg OR dose_units.in_units THEN infusions.rate * dose_units.factor
            WHEN infusions.weight BETWEEN 20 AND 300
                THEN infusions.rate * dose_units.factor / infusions.weight
        END AS dose
    FROM infusions
    LEFT JOIN dose_units ON infusions.unit = dose_units.unit
)

SELECT
    converted.stay_id,
    converted.drug,
    converted.start_minute,
    converted.end_minute,
    converted.start_minute AS known_minute,
    converted.continuous,
    converted.dose_above,
    converted.dose <= measures.high AS plausible,
    CASE WHEN converted.dose <= measures.high THEN rounded(converted.dose, 3) END AS dose
FROM converted
LEFT JOIN measures ON converted.drug = measures.measure
