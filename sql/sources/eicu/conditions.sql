-- Conditions from the problem list, past history and admission diagnosis. Many entries have no code,
-- so strings are matched too, and one that is `excluded` rules its condition out for that entry.
-- The list codes flutter as I48.1, which now means fibrillation.
WITH entries AS (
    SELECT linked_id, evidence, entry, codes, entry_offset, principal
    FROM notes
    WHERE evidence IN (SELECT evidence FROM eicu_conditions)
),

by_code AS (
    SELECT DISTINCT used.codes, meanings.condition
    FROM codes_in_use AS used
    INNER JOIN code_conditions AS meanings
        ON used.icd_version = meanings.icd_version AND used.icd_code = meanings.icd_code
    WHERE used.icd_code <> 'I481'
),

by_string AS (
    SELECT spellings.evidence, spellings.entry, patterns.condition, bool_or(excluded) AS excluded
    FROM (SELECT DISTINCT evidence, entry FROM entries) AS spellings
    INNER JOIN eicu_conditions AS patterns
        ON
            spellings.evidence = patterns.evidence
            -- A closing bar lets a pattern ask for a whole level of the problem list's path.
            AND lower(spellings.entry)
            || CASE spellings.evidence WHEN 'problem_list' THEN '|' ELSE '' END
            LIKE lower(patterns.pattern)
    GROUP BY spellings.evidence, spellings.entry, patterns.condition
),

noted AS (
    SELECT entries.*, by_code.condition
    FROM entries
    INNER JOIN by_code ON entries.codes = by_code.codes
    UNION ALL
    SELECT entries.*, by_string.condition
    FROM entries
    INNER JOIN by_string ON entries.evidence = by_string.evidence AND entries.entry = by_string.entry
)

SELECT
    records.stay_id,
    firsts.condition,
    CASE WHEN records.linked_id = records.stay_id THEN 'this_stay' ELSE 'same_admission' END AS origin,
    firsts.evidence,
    greatest(firsts.entry_offset, records.from_offset) + records.shift AS known_minute,
    firsts.principal
FROM (
    SELECT linked_id, evidence, condition, principal, min(entry_offset) AS entry_offset
    FROM noted
    LEFT JOIN by_string USING (evidence, entry, condition)
    WHERE by_string.excluded IS NOT TRUE
    GROUP BY linked_id, evidence, condition, principal
) AS firsts
INNER JOIN records ON firsts.linked_id = records.linked_id
