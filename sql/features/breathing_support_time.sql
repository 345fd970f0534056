SELECT
    stay_id,
    window_name,
    coalesce(minutes, CASE WHEN ventilation_supplied THEN 0 END) / 60
        AS ventilation_hours  -- Duration of invasive ventilation [h]
FROM window_stays
LEFT JOIN window_ventilated_minutes USING (stay_id, window_name)
