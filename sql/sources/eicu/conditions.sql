-- Conditions from the problem list, past history and admission diagnosis. Many entries have no code,
-- so strings are matched too. The list codes flutter as I48.1, which now means fibrillation.
WITH entries AS (
    SELECT linked_id, evidence, entry, codes, entry_offset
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
    SELECT DISTINCT spellings.evidence, spellings.entry, patterns.condition
    FROM (SELECT DISTINCT evidence, entry FROM entries) AS spellings
    INNER JOIN eicu_conditions AS patterns
        ON
            spellings.evidence = patterns.evidence
            -- A closing bar lets a pattern ask for a whole level of the problem list's path.
            AND lower(spellings.entry)
            || CASE spellings.evidence WHEN 'problem_list' THEN '|' ELSE '' END
            LIKE lower(patterns.pattern)
),

noted AS (
    SELECT entries.linked_id, entries.evidence, entries.entry_offset, by_code.condition
    FROM entries
    INNER JOIN by_code ON entries.codes = by_code.codes
    UNION ALL
    SELECT entries.linked_id, entries.evidence, entries.entry_offset, by_string.condition
    FROM entries
    INNER JOIN by_string ON entries.evidence = by_string.evidence AND entries.entry = by_string.entry
)

SELECT
    records.stay_id,
    firsts.condition,
    CASE WHEN records.linked_id = records.stay_id THEN 'this_stay' ELSE 'same_admission' END AS origin,
    firsts.evidence,
    greatest(firsts.entry_offset, records.from_offset) + records.shift AS known_minute
FROM (
    SELECT linked_id, evidence, condition, min(entry_offset) AS entry_offset
    FROM noted
    GROUP BY linked_id, evidence, condition
) AS firsts
INNER JOIN records ON firsts.linked_id = records.linked_id
