-- OASIS's bands (Johnson et al., 2013), with edges that leave no gaps. Each component takes the
-- reading that scores most.
SELECT
    stay_id,
    window_name,
    max(
        CASE
            WHEN value < 24 THEN 0
            WHEN value < 54 THEN 3
            WHEN value < 78 THEN 6
            WHEN value < 90 THEN 9
            ELSE 7
        END
    ) FILTER (WHERE input = 'age') AS oasis_age_score,  -- OASIS: age [points]
    max(
        CASE
            WHEN value < 10.2 THEN 5
            WHEN value < 297 THEN 3
            WHEN value < 1440 THEN 0
            WHEN value < 18708 THEN 2
            ELSE 1
        END
    ) FILTER (WHERE input = 'pre_icu_minutes')
        AS oasis_preiculos_score,  -- OASIS: time before the ICU [points]
    max(
        CASE
            WHEN value < 8 THEN 10
            WHEN value < 14 THEN 4
            WHEN value < 15 THEN 3
            ELSE 0
        END
    ) FILTER (WHERE input = 'gcs') AS oasis_gcs_score,  -- OASIS: GCS [points]
    max(
        CASE
            WHEN value < 33 THEN 4
            WHEN value < 89 THEN 0
            WHEN value < 107 THEN 1
            WHEN value <= 125 THEN 3
            ELSE 6
        END
    ) FILTER (WHERE input = 'heart_rate') AS oasis_heart_rate_score,  -- OASIS: heart rate [points]
    max(
        CASE
            WHEN value < 20.65 THEN 4
            WHEN value < 51 THEN 3
            WHEN value < 61.33 THEN 2
            WHEN value <= 143.44 THEN 0
            ELSE 3
        END
    ) FILTER (WHERE input = 'mbp') AS oasis_mbp_score,  -- OASIS: mean pressure [points]
    max(
        CASE
            WHEN value < 6 THEN 10
            WHEN value < 13 THEN 1
            WHEN value <= 22 THEN 0
            WHEN value <= 30 THEN 1
            WHEN value <= 44 THEN 6
            ELSE 9
        END
    ) FILTER (WHERE input = 'resp_rate') AS oasis_resp_rate_score,  -- OASIS: respiratory rate [points]
    max(
        CASE
            WHEN value < 33.22 THEN 3
            WHEN value <= 35.93 THEN 4
            WHEN value <= 36.39 THEN 2
            WHEN value < 36.89 THEN 0
            WHEN value <= 39.88 THEN 2
            ELSE 6
        END
    ) FILTER (WHERE input = 'temperature') AS oasis_temp_score,  -- OASIS: temperature [points]
    max(
        CASE
            WHEN value < 671.09 THEN 10
            WHEN value < 1427 THEN 5
            WHEN value <= 2544.14 THEN 1
            WHEN value <= 6896.8 THEN 0
            ELSE 8
        END
    ) FILTER (WHERE input = 'urine_per_day') AS oasis_urineoutput_score,  -- OASIS: urine [points]
    max(
        CASE
            WHEN value = 1 THEN 9
            ELSE 0
        END
    ) FILTER (WHERE input = 'ventilated') AS oasis_mechvent_score  -- OASIS: ventilated [points]
FROM score_inputs
GROUP BY stay_id, window_name
