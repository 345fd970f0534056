-- The conditions that each diagnosis code in the database stands for. Once its admission has ended, a
-- code still counts if it is for a long-standing disease, or for a condition that is declared lasting.
SELECT
    codes.icd_version,
    codes.icd_code,
    ranges.condition,
    bool_or(ranges.long_standing) AS long_standing,
    bool_or(ranges.long_standing OR coalesce(terms.lasting, FALSE)) AS lasting
FROM (SELECT DISTINCT icd_version, icd_code FROM codes_in_use) AS codes
INNER JOIN diagnosis_codes AS ranges
    ON
        codes.icd_version = ranges.icd_version
        AND code_between(codes.icd_code, ranges.prefix, coalesce(ranges.last_prefix, ranges.prefix))
INNER JOIN (SELECT * FROM vocabulary WHERE kind = 'condition') AS terms ON ranges.condition = terms.name
GROUP BY codes.icd_version, codes.icd_code, ranges.condition
