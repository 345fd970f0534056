-- The procedures that each code in the database stands for.
SELECT used.icd_version, used.icd_code, codes.procedure, codes.arteries, codes.added_in
FROM (SELECT DISTINCT icd_version, icd_code FROM procedures_icd) AS used
INNER JOIN procedure_codes AS codes
    ON
        used.icd_version = codes.icd_version
        AND used.icd_code LIKE codes.pattern
        AND used.icd_code NOT LIKE coalesce(codes.except_pattern, '')
