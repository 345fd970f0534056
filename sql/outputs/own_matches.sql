-- For each row that a user added to a list: whether it matched anything, and any item that the source
-- lacks. It is run only when there are such rows.
WITH judged AS (
    SELECT added_in, lacked, matched FROM own_rows
    UNION ALL
    SELECT ranges.added_in, NULL, codes.icd_code IS NOT NULL
    FROM (SELECT * FROM diagnosis_codes WHERE added_in <> '') AS ranges
    LEFT JOIN codes_in_use AS codes
        ON
            ranges.icd_version = codes.icd_version
            AND code_between(codes.icd_code, ranges.prefix, coalesce(ranges.last_prefix, ranges.prefix))
    UNION ALL
    SELECT added_in, NULL, FALSE FROM drugs
    UNION ALL
    SELECT added_in, NULL, TRUE FROM drug_names
)

SELECT added_in, min(lacked) AS lacked, bool_or(matched) AS matched
FROM judged
WHERE added_in <> ''
GROUP BY added_in
