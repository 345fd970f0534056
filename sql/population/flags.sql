-- Whether a prediction at the window's end would have been made for each row.
SELECT
    stay_id,
    window_name,
    not_at_risk IS NULL AS at_risk,  -- Alive, in the ICU and known to qualify when the window ends
    not_at_risk,  -- Why not at risk: died, left_icu, not_yet_known or continuation
    in_cohort  -- Met every criterion in the end
FROM stay_windows
