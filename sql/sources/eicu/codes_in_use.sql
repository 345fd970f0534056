-- The codes on the problem list. One field holds several dotted codes of both ICD versions: a digit,
-- a V, or an E with three digits begins an ICD-9 code.
WITH split AS (
    SELECT fields.codes, upper(trim(split_part(fields.codes, ',', slots.slot))) AS dotted
    FROM (SELECT DISTINCT codes FROM problems) AS fields
    CROSS JOIN generate_series(1, 12) AS slots (slot)
)

SELECT DISTINCT
    codes,
    CASE WHEN regexp_matches(dotted, '^([0-9V]|E[0-9]{3})') THEN 9 ELSE 10 END AS icd_version,
    replace(dotted, '.', '') AS icd_code
FROM split
WHERE dotted <> ''
