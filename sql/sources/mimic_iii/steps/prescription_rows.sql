-- The admission's prescriptions. They have only dates, so each is put at the end of its first day.
-- One that ends before it starts never began.
SELECT
    clocks.stay_id,
    prescriptions.drug,
    prescriptions.route,
    coalesce(minutes_between(clocks.intime, prescriptions.startdate) + 1440, 1e9) AS minute
FROM prescriptions
INNER JOIN clocks ON prescriptions.hadm_id = clocks.hadm_id
WHERE coalesce(prescriptions.enddate >= prescriptions.startdate, TRUE)
