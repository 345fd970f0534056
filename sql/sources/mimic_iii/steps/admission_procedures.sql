-- Each admission's coded procedures. The bedside can time two kinds: heart surgery, and a cohort's
-- operation if it is the principal one. Any other is left untimed, so its column is missing for all.
WITH meanings AS (
    SELECT
        codes.icd_code,
        codes.procedure,
        max(codes.arteries) AS arteries,
        bool_or(terms.heart_surgery OR NOT terms.summarised) AS may_be_timed,
        bool_or(bool_or(terms.heart_surgery)) OVER (PARTITION BY codes.icd_code) AS on_heart
    FROM procedure_meanings AS codes
    INNER JOIN vocabulary AS terms ON codes.procedure = terms.name AND terms.kind = 'procedure'
    GROUP BY codes.icd_code, codes.procedure
)

SELECT
    coded.hadm_id,
    meanings.procedure,
    CAST(sum(meanings.arteries) AS INTEGER) AS arteries,
    bool_or(coded.seq_num = 1) AS principal,
    CASE
        WHEN bool_or(meanings.may_be_timed AND meanings.on_heart) THEN 'heart'
        WHEN bool_or(meanings.may_be_timed AND coded.seq_num = 1) THEN 'principal'
        ELSE 'untimed'
    END AS kind
FROM coded_procedures AS coded
INNER JOIN meanings ON coded.icd_code = meanings.icd_code
GROUP BY coded.hadm_id, meanings.procedure
