-- The one scan of nurseCharting. Cells named just "Value" go by their label.
SELECT
    records.stay_id,
    nursecharting.nursingchartoffset + records.shift AS minute,
    CASE
        WHEN nursecharting.nursingchartcelltypevalname = 'Value'
            THEN nursecharting.nursingchartcelltypevallabel
        ELSE nursecharting.nursingchartcelltypevalname
    END AS item,
    nursecharting.nursingchartvalue AS value
FROM nursecharting
INNER JOIN records ON nursecharting.patientunitstayid = records.part_id
WHERE
    nursecharting.nursingchartcelltypevalname IN (
        SELECT item FROM measure_items WHERE place = 'eicu_chart'
        UNION
        SELECT item FROM (
            VALUES ('Value'), ('GCS Total'), ('Eyes'), ('Motor'), ('Verbal'), ('O2 Admin Device')
        ) AS others (item)
    )
    AND nursecharting.nursingchartoffset BETWEEN records.first_offset AND records.to_offset
    AND (
        nursecharting.nursingchartoffset <= records.last_offset
        OR nursecharting.nursingchartcelltypevalname = 'O2 Admin Device'
    )
