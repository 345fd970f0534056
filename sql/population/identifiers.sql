-- Who each row is.
SELECT
    stay_windows.stay_id,  -- Unit stay
    stay_windows.window_name,
    stays.admission_id,  -- Hospital admission
    stays.patient_id,  -- Patient
    stays.site,  -- Hospital
    stays.period,  -- Years of admission
    CAST(stay_windows.index_minute AS DOUBLE) AS index_minute  -- Time zero, from ICU admission [min]
FROM stay_windows
INNER JOIN stays ON stay_windows.stay_id = stays.stay_id
