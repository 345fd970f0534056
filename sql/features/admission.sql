SELECT
    stay_id,
    window_name,
    admission_type  -- Kind of admission
FROM window_admissions
