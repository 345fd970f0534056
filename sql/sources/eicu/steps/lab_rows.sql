-- The one scan of the results that measures need.
SELECT
    records.stay_id,
    lab.labid,
    lab.labname,
    lower(lab.labmeasurenameinterface) AS stated_unit,
    lab.labresultoffset + records.shift AS minute,
    greatest(lab.labresultoffset, lab.labresultrevisedoffset) + records.shift AS known_minute,
    CASE
        -- A CRP that was sent in mg/L is often converted wrongly, so its text is read.
        WHEN lab.labname = 'CRP' AND lower(lab.labmeasurenameinterface) = 'mg/l'
            THEN coalesce(assay_limit(lab.labresulttext), number(lab.labresulttext)) / 10
        ELSE coalesce(lab.labresult, assay_limit(lab.labresulttext), number(lab.labresulttext))
    END AS value,
    below_limit(lab.labresulttext) AS below
FROM lab
INNER JOIN records ON lab.patientunitstayid = records.linked_id
WHERE
    lab.labname IN (SELECT item FROM measure_items WHERE place = 'eicu_lab')
    AND lab.labresultoffset BETWEEN records.from_offset AND records.kidney_offset
    -- The baseline creatinine can be much older than the window.
    AND (
        lab.labresultoffset BETWEEN records.first_offset AND records.last_offset
        OR lab.labname IN (SELECT item FROM measure_items WHERE for_kidneys)
    )
