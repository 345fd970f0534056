-- Every creatinine of each stay's hospital admission, on that stay's clock.
SELECT
    links.stay_id,
    lab.labresultoffset + links.shift AS minute,
    greatest(
        greatest(lab.labresultoffset, lab.labresultrevisedoffset) + links.shift, links.from_minute
    ) AS known_minute,
    lab.labresult AS value
FROM lab
INNER JOIN links ON lab.patientunitstayid = links.linked_id
WHERE lab.labname IN (
    SELECT item FROM measure_items WHERE place = 'eicu_lab' AND measure = 'creatinine'
)
