-- APS III's neurological points, from the examination that scores most. They need the GCS's three parts,
-- unless its total allows only one score. The published table leaves out speech with closed eyes.
SELECT
    stay_id,
    window_name,
    max(CASE
        WHEN gcs = 15 THEN 0
        WHEN gcs = 3 THEN 48
        WHEN eyes + verbal + motor IS NULL THEN NULL
        WHEN eyes = 1 AND verbal = 1
            THEN CASE WHEN motor >= 5 THEN 16 WHEN motor >= 3 THEN 33 ELSE 48 END
        WHEN eyes = 1 AND (verbal >= 4 OR motor >= 5) THEN NULL
        WHEN verbal = 5 THEN CASE WHEN motor = 6 THEN 0 ELSE 3 END
        WHEN verbal = 4 THEN CASE WHEN motor = 6 THEN 3 WHEN motor = 5 THEN 8 ELSE 13 END
        WHEN motor <= 4 THEN CASE WHEN motor >= 3 THEN 24 ELSE 29 END
        WHEN verbal = 1 THEN 15
        ELSE CASE WHEN motor = 6 THEN 10 ELSE 13 END
    END) AS apsiii_gcs_score  -- APS III: consciousness [points]
FROM window_coma_scores
WHERE minute >= -60 * $apsiii_lookback_hours
GROUP BY stay_id, window_name
