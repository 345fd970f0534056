SELECT
    stay_id,
    window_name,
    seen(support = 'invasive', TRUE) AS ventilated,  -- Invasive ventilation
    seen(support = 'noninvasive', TRUE) AS noninvasive_ventilation  -- Non-invasive ventilation
FROM window_stays
LEFT JOIN window_ventilation USING (stay_id, window_name)
GROUP BY stay_id, window_name
