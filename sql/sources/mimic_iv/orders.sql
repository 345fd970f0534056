-- When each drug order of this admission was due. A row is an order, not a dose given; one that was
-- stopped before it was due never began.
SELECT
    clocks.stay_id,
    prescriptions.drug AS name,
    CAST(NULL AS BIGINT) AS hicl,
    coalesce(minutes_between(clocks.intime, prescriptions.starttime), 1e9) AS minute,
    prescriptions.route
FROM prescriptions
INNER JOIN clocks ON prescriptions.hadm_id = clocks.hadm_id
WHERE coalesce(prescriptions.stoptime >= prescriptions.starttime, TRUE)
