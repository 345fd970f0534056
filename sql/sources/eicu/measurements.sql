-- Nurses' charting, the monitor as a fallback, FiO2, laboratory results, and size on admission.
-- A laboratory result that is revised stands until its revision is entered. The APACHE tables hold
-- the first day's worst values with no time, so they are never read.
WITH results AS (
    SELECT
        records.stay_id,
        lab.labid,
        lab.labname,
        lab.labresultoffset + records.shift AS minute,
        greatest(lab.labresultoffset, lab.labresultrevisedoffset) + records.shift AS known_minute,
        coalesce(lab.labresult, assay_limit(lab.labresulttext), number(lab.labresulttext)) AS value
    FROM lab
    INNER JOIN records ON lab.patientunitstayid = records.part_id
    WHERE
        lab.labname IN (SELECT item FROM measure_items WHERE place = 'eicu_lab')
        AND lab.labresultoffset BETWEEN records.from_offset AND records.last_offset
        -- The baseline creatinine can be much older than the window.
        AND (lab.labresultoffset >= records.first_offset OR lab.labname = 'creatinine')
),

sizes AS (
    SELECT
        records.stay_id,
        patient.admissionheight AS height,
        patient.admissionweight AS weight,
        patient.admissionheight BETWEEN 30 AND 110 AND patient.admissionweight BETWEEN 140 AND 210
            AS exchanged
    FROM patient
    INNER JOIN records ON patient.patientunitstayid = records.part_id
    WHERE records.part_id = records.stay_id
),

bedside AS (
    SELECT stay_id, measure, minute, value, FALSE AS fallback FROM nurse_values
    UNION ALL
    SELECT stay_id, measure, minute, value, TRUE AS fallback FROM monitor_values
    UNION ALL
    SELECT stay_id, 'fio2' AS measure, minute, number(value) AS value, FALSE AS fallback
    FROM ventilator_rows
    WHERE in_reach AND upper(item) LIKE '%FIO2%'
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
    value
FROM bedside
UNION ALL
SELECT
    results.stay_id,
    items.measure,
    results.minute,
    results.known_minute,
    lead(results.known_minute) OVER (
        PARTITION BY results.stay_id, items.measure, results.labname, results.minute
        ORDER BY results.known_minute, results.labid
    ) AS replaced_minute,
    FALSE AS fallback,
    -- Ionised calcium is meant to be in mg/dL, but a value under 2 is already in mmol/L.
    CASE
        WHEN items.measure = 'ionized_calcium' AND results.value < 2 THEN results.value
        ELSE results.value * items.factor
    END AS value
FROM results
INNER JOIN measure_items AS items ON results.labname = items.item
WHERE items.place = 'eicu_lab' AND results.value IS NOT NULL
