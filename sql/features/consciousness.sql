SELECT
    stay_id,
    window_name,
    min(gcs) AS gcs_min  -- Glasgow Coma Scale, lowest [points]
FROM window_coma_scores
GROUP BY stay_id, window_name
