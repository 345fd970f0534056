-- The drugs that each pump's name or treatment stands for. A pump's unit is its name's last bracket.
WITH spellings AS (
    SELECT DISTINCT 'infusion' AS evidence, name FROM pump_rows
    UNION ALL
    SELECT DISTINCT 'treatment' AS evidence, entry AS name FROM treatment_rows
)

SELECT
    spellings.evidence,
    spellings.name,
    patterns.drug,
    patterns.dose_above,
    regexp_replace(spellings.name, '^.*[(]([^()]*)[)]$', '\1') AS unit,
    patterns.added_in
FROM spellings
INNER JOIN eicu_infusions AS patterns
    ON spellings.evidence = patterns.evidence AND names_drug(spellings.name, patterns.pattern)
