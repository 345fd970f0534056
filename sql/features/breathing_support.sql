SELECT
    stay_id,
    window_name,
    any_recorded(support = 'invasive', ventilation_supplied) AS ventilated,  -- Invasive ventilation
    any_recorded(support = 'noninvasive', ventilation_supplied)
        AS noninvasive_ventilation  -- Non-invasive ventilation
FROM window_stays
LEFT JOIN window_ventilation USING (stay_id, window_name)
GROUP BY stay_id, window_name
