-- Who each row is, and whether a prediction at the window's end would have been made for them.
SELECT
    stay_windows.stay_id,  -- Unit stay
    stay_windows.window_name,
    stays.admission_id,  -- Hospital admission
    stays.patient_id,  -- Patient
    stays.site,  -- Hospital
    stays.period,  -- Years of admission
    stays.intensive
    AND stay_windows.still_in_unit
    AND coalesce(stays.death_minute > stay_windows.end_minute, TRUE)
    AND known_members.stay_id IS NOT NULL
        AS at_risk  -- Alive, in the ICU and known to qualify when the window ends
FROM stay_windows
INNER JOIN stays ON stay_windows.stay_id = stays.stay_id
LEFT JOIN known_members
    ON
        stay_windows.stay_id = known_members.stay_id
        AND stay_windows.window_name = known_members.window_name
