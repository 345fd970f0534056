-- The one scan of nurseCharting. Cells named just "Value" go by their label. The GCS and the oxygen
-- device are read from before the window too, as the last of each still holds.
SELECT
    records.stay_id,
    nursecharting.nursingchartoffset + records.shift AS minute,
    CASE
        WHEN nursecharting.nursingchartcelltypevalname = 'Value'
            THEN nursecharting.nursingchartcelltypevallabel
        ELSE nursecharting.nursingchartcelltypevalname
    END AS item,
    nursecharting.nursingchartvalue AS value,
    nursecharting.nursingchartoffset >= records.first_offset AS in_reach
FROM nursecharting
INNER JOIN records ON nursecharting.patientunitstayid = records.linked_id
WHERE
    nursecharting.nursingchartcelltypevalname IN (
        SELECT item FROM measure_items WHERE place = 'eicu_chart'
        UNION
        SELECT item FROM (
            VALUES
            ('Value'), ('GCS Total'), ('Eyes'), ('Motor'), ('Verbal'), ('O2 Admin Device'),
            ('Sedation Scale')
        ) AS others (item)
    )
    AND nursecharting.nursingchartoffset BETWEEN records.from_offset AND records.to_offset
    AND (
        nursecharting.nursingchartoffset BETWEEN records.first_offset AND records.last_offset
        OR nursecharting.nursingchartcelltypevalname = 'O2 Admin Device'
        OR (
            nursecharting.nursingchartoffset < records.first_offset
            AND nursecharting.nursingchartcelltypevalname
            IN ('Value', 'GCS Total', 'Eyes', 'Motor', 'Verbal')
        )
    )
