-- Signs of the support in use. eICU has no dependable start or end (an end of 0 means unknown), and
-- care plans are rewritten only on a change, so a sign lapses after 24 h. Hours are therefore rough.
WITH noted AS (
    SELECT
        records.stay_id,
        careplangeneral.cplitemoffset + records.shift AS minute,
        'care_plan' AS evidence,
        careplangeneral.cplitemvalue AS entry
    FROM careplangeneral
    INNER JOIN records ON careplangeneral.patientunitstayid = records.part_id
    WHERE
        careplangeneral.cplgroup IN ('Ventilation', 'Airway')
        AND careplangeneral.cplitemoffset BETWEEN records.from_offset AND records.to_offset
    UNION ALL
    SELECT
        records.stay_id,
        respiratorycare.respcarestatusoffset + records.shift AS minute,
        'airway' AS evidence,
        respiratorycare.airwaytype AS entry
    FROM respiratorycare
    INNER JOIN records ON respiratorycare.patientunitstayid = records.part_id
    WHERE respiratorycare.respcarestatusoffset BETWEEN records.from_offset AND records.to_offset
    UNION ALL
    SELECT stay_id, minute, 'treatment' AS evidence, entry
    FROM treatment_rows
    UNION ALL
    SELECT stay_id, minute, 'ventilator' AS evidence, item || ': ' || value AS entry
    FROM ventilator_rows
    WHERE upper(item) NOT LIKE '%FIO2%' AND value <> '0'
    UNION ALL
    SELECT stay_id, minute, 'device' AS evidence, value AS entry
    FROM nurse_rows
    WHERE item = 'O2 Admin Device'
),

meanings AS (
    SELECT DISTINCT spellings.evidence, spellings.entry, patterns.support, patterns.priority
    FROM (SELECT DISTINCT evidence, entry FROM noted) AS spellings
    INNER JOIN eicu_support AS patterns
        ON spellings.evidence = patterns.evidence AND lower(spellings.entry) LIKE lower(patterns.pattern)
)

SELECT
    noted.stay_id,
    meanings.support,
    noted.minute AS start_minute,
    noted.minute + 1440 AS end_minute,
    meanings.priority
FROM noted
INNER JOIN meanings ON noted.evidence = meanings.evidence AND noted.entry = meanings.entry
