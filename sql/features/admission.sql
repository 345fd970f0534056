SELECT
    stay_id,
    window_name,
    admission_type  -- Admission type
FROM window_admissions
