-- Whether each row that a user added to this source's lists matches anything.
WITH patterns AS (
    SELECT added_in, evidence, pattern FROM eicu_conditions
    UNION ALL
    SELECT added_in, evidence, pattern FROM eicu_procedures
    UNION ALL
    SELECT added_in, evidence, pattern FROM eicu_support
    UNION ALL
    SELECT added_in, 'flowsheet', pattern FROM eicu_fluids
),

spellings AS (
    SELECT evidence, entry FROM notes
    UNION
    SELECT evidence, entry || '|' FROM notes WHERE evidence = 'problem_list'
    UNION
    SELECT evidence, entry FROM support_rows
    UNION
    SELECT 'flowsheet', cellpath FROM flowsheet_cells
)

SELECT patterns.added_in, CAST(NULL AS TEXT) AS lacked, spellings.entry IS NOT NULL AS matched
FROM patterns
LEFT JOIN spellings
    ON patterns.evidence = spellings.evidence AND lower(spellings.entry) LIKE lower(patterns.pattern)
WHERE patterns.added_in <> ''
UNION ALL
SELECT added_in, NULL, FALSE FROM eicu_infusions
UNION ALL
SELECT added_in, NULL, TRUE FROM infusion_names
