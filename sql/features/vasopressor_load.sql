-- The highest sum of vasopressors. It is unknown if one of them ran and never had a known dose.
WITH drugs AS (
    SELECT stay_id, window_name, drug, count(dose) > 0 AS has_dose
    FROM window_infusions
    WHERE class = 'vasopressor' AND continuous
    GROUP BY stay_id, window_name, drug
),

given AS (
    SELECT stay_id, window_name, bool_and(has_dose OR drug = 'unnamed_vasopressor') AS has_doses
    FROM drugs
    GROUP BY stay_id, window_name
)

SELECT
    stay_id,
    window_name,
    CASE WHEN has_doses THEN max(dose) WHEN has_doses IS NULL AND infusions_supplied THEN 0 END
        AS norepinephrine_equivalent_max  -- Norepinephrine equivalent, highest [mcg/kg/min]
FROM window_stays
LEFT JOIN given USING (stay_id, window_name)
LEFT JOIN window_equivalents USING (stay_id, window_name)
GROUP BY stay_id, window_name, has_doses, infusions_supplied
