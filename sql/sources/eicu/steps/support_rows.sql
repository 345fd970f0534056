-- Whatever may tell how a patient is breathing.
SELECT
    records.stay_id,
    careplangeneral.cplitemoffset + records.shift AS minute,
    'care_plan' AS evidence,
    careplangeneral.cplitemvalue AS entry
FROM careplangeneral
INNER JOIN records ON careplangeneral.patientunitstayid = records.linked_id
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
INNER JOIN records ON respiratorycare.patientunitstayid = records.linked_id
WHERE respiratorycare.respcarestatusoffset BETWEEN records.from_offset AND records.to_offset
UNION ALL
SELECT stay_id, minute, 'treatment' AS evidence, entry
FROM treatment_rows
UNION ALL
SELECT
    stay_id,
    minute,
    CASE WHEN names_device THEN 'device' ELSE 'ventilator' END AS evidence,
    CASE WHEN names_device THEN value ELSE item || ': ' || value END AS entry
FROM ventilator_rows
WHERE upper(item) NOT LIKE '%FIO2%' AND value <> '0'
UNION ALL
SELECT stay_id, minute, 'device' AS evidence, value AS entry
FROM nurse_rows
WHERE item = 'O2 Admin Device'
UNION ALL
SELECT stay_id, minute, 'speech' AS evidence, 'speaks' AS entry
FROM coma_scores
WHERE verbal >= 4
