-- Kidney injury of any KDIGO stage after the window. It is unknown for a patient who already had one,
-- and for one with nothing to stage afterwards.
SELECT
    stay_id,
    window_name,
    CASE WHEN coalesce(stage_so_far, 0) = 0 THEN flag(later_stage > 0) END
        AS new_aki  -- New kidney injury within 7 days
FROM window_kidney_courses
