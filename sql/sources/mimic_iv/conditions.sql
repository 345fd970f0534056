-- Conditions, from diagnoses that are coded after discharge and have no time. Those of earlier
-- admissions count if the condition lasts. Of this admission's, the principal diagnosis and
-- long-standing diseases are assumed to be known on arrival; the rest could have arisen on any day,
-- so no window knows them.
WITH coded AS (
    SELECT
        diagnoses_icd.subject_id,
        diagnoses_icd.hadm_id,
        meanings.condition,
        bool_or(meanings.long_standing OR diagnoses_icd.seq_num = 1) AS on_arrival,
        bool_or(diagnoses_icd.seq_num = 1) AS principal,
        bool_or(meanings.lasting) AS lasting
    FROM diagnoses_icd
    INNER JOIN code_conditions AS meanings
        ON
            diagnoses_icd.icd_version = meanings.icd_version
            AND diagnoses_icd.icd_code = meanings.icd_code
    WHERE diagnoses_icd.subject_id IN (SELECT subject_id FROM clocks)
    GROUP BY diagnoses_icd.subject_id, diagnoses_icd.hadm_id, meanings.condition
)

SELECT
    clocks.stay_id,
    coded.condition,
    'this_stay' AS origin,
    'discharge_code' AS evidence,
    CASE WHEN coded.on_arrival THEN 0 ELSE 1e9 END AS known_minute,
    coded.principal
FROM clocks
INNER JOIN coded ON clocks.hadm_id = coded.hadm_id
UNION ALL
SELECT DISTINCT
    clocks.stay_id,
    coded.condition,
    'earlier_admission' AS origin,
    'discharge_code' AS evidence,
    0 AS known_minute,
    FALSE AS principal
FROM clocks
INNER JOIN coded ON clocks.subject_id = coded.subject_id AND clocks.hadm_id <> coded.hadm_id
INNER JOIN admissions ON coded.hadm_id = admissions.hadm_id
WHERE coded.lasting AND admissions.dischtime <= clocks.intime
UNION ALL
-- Every admission is coded, so the lack of a code means the lack of the disease.
SELECT
    stay_id,
    'assessed' AS condition,
    'this_stay' AS origin,
    'discharge_code' AS evidence,
    0 AS known_minute,
    FALSE AS principal
FROM clocks
