-- The conditions that each diagnosis code in the database stands for.
WITH ranges AS (
    SELECT
        condition,
        icd_version,
        long_standing,
        upper(replace(prefix, '.', '')) AS first_code,
        upper(replace(coalesce(last_prefix, prefix), '.', '')) AS last_code
    FROM diagnosis_codes
)

SELECT
    codes.icd_version,
    codes.icd_code,
    ranges.condition,
    bool_or(ranges.long_standing) AS long_standing
FROM (SELECT DISTINCT icd_version, icd_code FROM codes_in_use) AS codes
INNER JOIN ranges
    ON
        codes.icd_version = ranges.icd_version
        AND left(codes.icd_code, length(ranges.first_code)) >= ranges.first_code
        AND left(codes.icd_code, length(ranges.last_code)) <= ranges.last_code
GROUP BY codes.icd_version, codes.icd_code, ranges.condition
