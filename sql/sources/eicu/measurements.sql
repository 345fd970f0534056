-- Nurses' charting, the monitor as a fallback, the ventilator, the laboratory, and body size.
-- The APACHE tables hold the first day's worst values with no time, so no feature reads them.
WITH sizes AS (
    SELECT
        records.stay_id,
        patient.admissionheight AS height,
        patient.admissionweight AS weight,
        patient.admissionheight BETWEEN 30 AND 110 AND patient.admissionweight BETWEEN 140 AND 210
            AS exchanged
    FROM patient
    INNER JOIN records ON patient.patientunitstayid = records.linked_id
    WHERE records.linked_id = records.stay_id
),

bedside AS (
    SELECT stay_id, measure, minute, value, FALSE AS fallback FROM nurse_values
    UNION ALL
    SELECT stay_id, measure, minute, value, measure <> 'spo2_beside_gas' AS fallback FROM monitor_values
    UNION ALL
    SELECT stay_id, 'fio2' AS measure, minute, number(value) AS value, FALSE AS fallback
    FROM ventilator_rows
    WHERE in_reach AND upper(item) LIKE '%FIO2%'
    UNION ALL
    SELECT stay_id, items.measure, minute, number(value) * items.factor AS value, items.fallback
    FROM ventilator_rows
    INNER JOIN measure_items AS items USING (item)
    WHERE in_reach AND items.place = 'eicu_respiratory_chart'
    UNION ALL
    SELECT
        stay_id,
        'weight' AS measure,
        0 AS minute,
        CASE WHEN exchanged THEN height ELSE weight END AS value,
        FALSE AS fallback
    FROM sizes
    UNION ALL
    SELECT
        stay_id,
        'height' AS measure,
        0 AS minute,
        CASE WHEN exchanged THEN weight WHEN height <= 2.5 THEN 100 * height ELSE height END AS value,
        FALSE AS fallback
    FROM sizes
)

SELECT
    stay_id,
    measure,
    minute,
    minute AS known_minute,
    CAST(NULL AS DOUBLE) AS replaced_minute,
    fallback,
    FALSE AS below,
    value
FROM bedside
UNION ALL
SELECT stay_id, measure, minute, known_minute, replaced_minute, fallback, below, value
FROM lab_results
