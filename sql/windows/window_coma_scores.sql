-- Each GCS in the window. Nearly every patient is sedated after heart surgery, so by default one
-- taken while intubated counts as 15; the plain sum would add 4 SOFA and 26 SAPS-II points.
WITH judged AS (
    SELECT
        coma_scores.stay_id,
        coma_scores.minute,
        coma_scores.total,
        coalesce(coma_scores.intubated, episodes.stay_id IS NOT NULL) AS intubated
    FROM coma_scores
    LEFT JOIN ventilation_episodes AS episodes
        ON
            coma_scores.stay_id = episodes.stay_id
            AND episodes.support = 'invasive'
            AND coma_scores.minute >= episodes.start_minute
            AND coma_scores.minute < episodes.end_minute
)

SELECT
    stay_windows.stay_id,
    stay_windows.window_name,
    judged.minute,
    CASE WHEN $gcs_intubated_as_15 AND judged.intubated THEN 15 ELSE judged.total END AS gcs
FROM judged
INNER JOIN stay_windows ON judged.stay_id = stay_windows.stay_id
WHERE judged.minute BETWEEN stay_windows.start_minute AND stay_windows.end_minute
