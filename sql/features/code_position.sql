-- Whether the code that chose the cohort was the principal one, so that the two kinds can be compared.
-- role: flag
-- only with: icd9, icd10
WITH coded AS (
    SELECT stay_id, window_name, principal FROM window_conditions
    WHERE condition = 'cohort_diagnosis' AND origin = 'this_stay'
    UNION ALL
    SELECT stay_id, window_name, principal FROM window_procedures WHERE procedure = 'cohort_procedure'
)

SELECT
    stay_id,
    window_name,
    flag(bool_or(principal)) AS principal_code  -- The cohort's code is the principal one
FROM coded
GROUP BY stay_id, window_name
