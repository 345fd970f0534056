-- Infusions, with doses in the unit that codes/measures.csv gives: mcg/kg/min or units/min. A dose
-- that cannot be worked out, such as one in mL/h, is NULL: the drug still counts as given. Pumps store
-- 0.1 as 0.100008, which crosses a SOFA line, so doses are rounded. Sedatives, insulin and the like are
-- `hidden` here unless a user lists them. What ended long before the stay is left out.
WITH converted AS (
    SELECT
        infusions.stay_id,
        infusions.drug,
        terms.class,
        infusions.start_minute,
        infusions.end_minute,
        infusions.continuous,
        infusions.dose_above,
        measures.high,
        CASE
            WHEN dose_units.in_units <> (measures.unit = 'units/min') THEN NULL
            WHEN dose_units.per_kg OR dose_units.in_units THEN infusions.rate * dose_units.factor
            WHEN infusions.weight BETWEEN 20 AND 300
                THEN infusions.rate * dose_units.factor / infusions.weight
        END AS dose
    FROM infusions
    INNER JOIN (SELECT * FROM vocabulary WHERE kind = 'infusion') AS terms ON infusions.drug = terms.name
    LEFT JOIN dose_units ON infusions.unit = dose_units.unit
    LEFT JOIN measures ON infusions.drug = measures.measure
    WHERE terms.hidden IS NOT TRUE AND infusions.end_minute >= -60 * $lookback_hours
)

SELECT
    stay_id,
    drug,
    class,
    start_minute,
    end_minute,
    start_minute AS known_minute,
    continuous,
    dose_above,
    dose <= high AS plausible,
    CASE WHEN dose <= high THEN rounded(dose, 3) END AS dose
FROM converted
