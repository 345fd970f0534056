-- Kidney injury of any KDIGO stage after the window. It is unknown for a patient who already had one,
-- and for one with nothing to stage afterwards.
SELECT
    stay_id,
    window_name,
    CASE WHEN coalesce(stage_so_far, 0) = 0 THEN flag(later_stage > 0) END
        AS new_aki,  -- New kidney injury within 7 days
    flag(coalesce(stage_so_far, 0) > 0 OR dialysed.stay_id IS NOT NULL)
        AS new_aki_at_baseline  -- Already had kidney injury, or long-term dialysis
FROM window_stays
LEFT JOIN window_kidney_courses USING (stay_id, window_name)
LEFT JOIN (
    SELECT DISTINCT stay_id, window_name
    FROM window_conditions
    WHERE condition = 'chronic_dialysis' AND NOT $stage_chronic_dialysis
) AS dialysed USING (stay_id, window_name)
