-- SAPS-II's bands (Le Gall et al., 1993). Each component takes the reading that scores most.
SELECT
    stay_id,
    window_name,
    max(
        CASE
            WHEN value < 40 THEN 0
            WHEN value < 60 THEN 7
            WHEN value < 70 THEN 12
            WHEN value < 75 THEN 15
            WHEN value < 80 THEN 16
            ELSE 18
        END
    ) FILTER (WHERE input = 'age') AS sapsii_age_score,  -- SAPS-II: age [points]
    max(
        CASE
            WHEN value < 40 THEN 11
            WHEN value < 70 THEN 2
            WHEN value < 120 THEN 0
            WHEN value < 160 THEN 4
            ELSE 7
        END
    ) FILTER (WHERE input = 'heart_rate') AS sapsii_hr_score,  -- SAPS-II: heart rate [points]
    max(
        CASE
            WHEN value < 70 THEN 13
            WHEN value < 100 THEN 5
            WHEN value < 200 THEN 0
            ELSE 2
        END
    ) FILTER (WHERE input = 'sbp') AS sapsii_sysbp_score,  -- SAPS-II: systolic pressure [points]
    max(
        CASE
            WHEN value < 39 THEN 0
            ELSE 3
        END
    ) FILTER (WHERE input = 'temperature') AS sapsii_temp_score,  -- SAPS-II: temperature [points]
    max(
        CASE
            WHEN value < 500 THEN 11
            WHEN value < 1000 THEN 4
            ELSE 0
        END
    ) FILTER (WHERE input = 'urine_per_day') AS sapsii_uo_score,  -- SAPS-II: urine [points]
    max(
        CASE
            WHEN value < 28 THEN 0
            WHEN value < 84 THEN 6
            ELSE 10
        END
    ) FILTER (WHERE input = 'bun') AS sapsii_bun_score,  -- SAPS-II: urea nitrogen [points]
    max(
        CASE
            WHEN value < 1 THEN 12
            WHEN value < 20 THEN 0
            ELSE 3
        END
    ) FILTER (WHERE input = 'wbc') AS sapsii_wbc_score,  -- SAPS-II: white cells [points]
    max(
        CASE
            WHEN value < 3 THEN 3
            WHEN value < 5 THEN 0
            ELSE 3
        END
    ) FILTER (WHERE input = 'potassium') AS sapsii_potassium_score,  -- SAPS-II: potassium [points]
    max(
        CASE
            WHEN value < 125 THEN 5
            WHEN value < 145 THEN 0
            ELSE 1
        END
    ) FILTER (WHERE input = 'sodium') AS sapsii_sodium_score,  -- SAPS-II: sodium [points]
    max(
        CASE
            WHEN value < 15 THEN 6
            WHEN value < 20 THEN 3
            ELSE 0
        END
    ) FILTER (WHERE input = 'bicarbonate') AS sapsii_bicarbonate_score,  -- SAPS-II: bicarbonate [points]
    max(
        CASE
            WHEN value < 4 THEN 0
            WHEN value < 6 THEN 4
            ELSE 9
        END
    ) FILTER (WHERE input = 'bilirubin_total') AS sapsii_bilirubin_score,  -- SAPS-II: bilirubin [points]
    max(
        CASE
            WHEN value < 6 THEN 26
            WHEN value < 9 THEN 13
            WHEN value < 11 THEN 7
            WHEN value < 14 THEN 5
            ELSE 0
        END
    ) FILTER (WHERE input = 'gcs') AS sapsii_gcs_score,  -- SAPS-II: GCS [points]
    max(
        CASE
            WHEN input = 'supported_pao2fio2' AND value < 100 THEN 11
            WHEN input = 'supported_pao2fio2' AND value < 200 THEN 9
            WHEN input = 'supported_pao2fio2' THEN 6
            WHEN input = 'supported' AND value = 0 THEN 0
        END
    ) AS sapsii_pao2fio2_score  -- SAPS-II: PaO2/FiO2 on a ventilator or CPAP [points]
FROM score_inputs
GROUP BY stay_id, window_name
