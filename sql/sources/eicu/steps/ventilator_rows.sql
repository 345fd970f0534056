-- The one scan of respiratoryCharting.
SELECT
    records.stay_id,
    respiratorycharting.respchartoffset + records.shift AS minute,
    respiratorycharting.respchartvaluelabel AS item,
    respiratorycharting.respchartvalue AS value,
    respiratorycharting.respchartvaluelabel IN ('O2 Device', 'Oxygen Delivery Method') AS names_device,
    respiratorycharting.respchartoffset BETWEEN records.first_offset AND records.last_offset
        AS in_reach
FROM respiratorycharting
INNER JOIN records ON respiratorycharting.patientunitstayid = records.linked_id
WHERE
    respiratorycharting.respchartvaluelabel IN (
        SELECT item FROM measure_items WHERE place = 'eicu_respiratory_chart'
        UNION
        SELECT item FROM (
            VALUES
            ('FiO2'), ('FIO2 (%)'), ('Set Fraction of Inspired Oxygen (FIO2)'), ('Plateau Pressure'),
            ('Tidal Volume (set)'), ('RT Vent On/Off'), ('LPM O2'), ('O2 Device'),
            ('Oxygen Delivery Method')
        ) AS others (item)
    )
    AND respiratorycharting.respchartoffset BETWEEN records.from_offset AND records.to_offset
