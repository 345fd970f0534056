SELECT
    stay_id,
    window_name,
    min(ratio) AS pao2fio2_min  -- PaO2/FiO2, lowest [mmHg]
FROM window_gases
GROUP BY stay_id, window_name
