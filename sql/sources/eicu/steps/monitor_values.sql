-- The monitor's unvalidated values, read only where some window has no nurse's value to replace them,
-- and its SpO2 around each very low PaO2, which tells whether the sample was arterial.
WITH first_charted AS (
    SELECT nurse_values.stay_id, nurse_values.measure, min(nurse_values.minute) AS minute
    FROM nurse_values
    INNER JOIN measures ON nurse_values.measure = measures.measure
    WHERE nurse_values.value BETWEEN measures.low AND measures.high
    GROUP BY nurse_values.stay_id, nurse_values.measure
),

wanted AS (
    SELECT
        records.stay_id,
        records.linked_id,
        records.shift,
        records.first_offset,
        least(records.last_offset, first_charted.minute - records.shift) AS last_offset,
        vitals.measure
    FROM records
    CROSS JOIN (
        VALUES ('heart_rate'), ('resp_rate'), ('spo2'), ('temperature'), ('sbp'), ('dbp'), ('mbp')
    ) AS vitals (measure)
    LEFT JOIN first_charted
        ON records.stay_id = first_charted.stay_id AND vitals.measure = first_charted.measure
    WHERE
        coalesce(first_charted.minute > records.shortest_minute, TRUE)
        AND vitals.measure IN (SELECT measure FROM measure_items)
    UNION ALL
    SELECT DISTINCT
        records.stay_id,
        records.linked_id,
        records.shift,
        greatest(records.first_offset, lab_rows.minute - 60 - records.shift) AS first_offset,
        least(records.last_offset, lab_rows.minute + 60 - records.shift) AS last_offset,
        'spo2_beside_gas' AS measure
    FROM lab_rows
    INNER JOIN records ON lab_rows.stay_id = records.stay_id
    WHERE lab_rows.labname = 'paO2' AND lab_rows.value < 50
),

observed AS (
    SELECT
        wanted.stay_id,
        wanted.measure,
        vitalperiodic.observationoffset + wanted.shift AS minute,
        CASE wanted.measure
            WHEN 'heart_rate' THEN vitalperiodic.heartrate
            WHEN 'resp_rate' THEN vitalperiodic.respiration
            WHEN 'spo2' THEN vitalperiodic.sao2
            WHEN 'spo2_beside_gas' THEN vitalperiodic.sao2
            WHEN 'temperature' THEN vitalperiodic.temperature
            WHEN 'sbp' THEN vitalperiodic.systemicsystolic
            WHEN 'dbp' THEN vitalperiodic.systemicdiastolic
            WHEN 'mbp' THEN vitalperiodic.systemicmean
        END AS value
    FROM vitalperiodic
    INNER JOIN wanted ON vitalperiodic.patientunitstayid = wanted.linked_id
    WHERE vitalperiodic.observationoffset BETWEEN wanted.first_offset AND wanted.last_offset
    UNION ALL
    SELECT
        wanted.stay_id,
        wanted.measure,
        vitalaperiodic.observationoffset + wanted.shift AS minute,
        CASE wanted.measure
            WHEN 'sbp' THEN vitalaperiodic.noninvasivesystolic
            WHEN 'dbp' THEN vitalaperiodic.noninvasivediastolic
            WHEN 'mbp' THEN vitalaperiodic.noninvasivemean
        END AS value
    FROM vitalaperiodic
    INNER JOIN wanted ON vitalaperiodic.patientunitstayid = wanted.linked_id
    WHERE
        wanted.measure IN ('sbp', 'dbp', 'mbp')
        AND vitalaperiodic.observationoffset BETWEEN wanted.first_offset AND wanted.last_offset
)

SELECT stay_id, measure, minute, value
FROM observed
WHERE value IS NOT NULL
