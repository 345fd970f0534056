-- SOFA's bands (Vincent et al., 1996). Each system takes the reading that scores most. Support is
-- judged at each gas, and a drug whose dose is unknown earns its lowest band.
SELECT
    stay_id,
    window_name,
    max(
        CASE
            WHEN input = 'supported_pao2fio2' AND value < 100 THEN 4
            WHEN input = 'supported_pao2fio2' AND value < 200 THEN 3
            WHEN value < 300 THEN 2
            WHEN value < 400 THEN 1
            ELSE 0
        END
    ) FILTER (WHERE input IN ('pao2fio2', 'supported_pao2fio2'))
        AS sofa_respiration,  -- SOFA: respiration [points]
    max(
        CASE
            WHEN value < 20 THEN 4
            WHEN value < 50 THEN 3
            WHEN value < 100 THEN 2
            WHEN value < 150 THEN 1
            ELSE 0
        END
    ) FILTER (WHERE input = 'platelets') AS sofa_coagulation,  -- SOFA: coagulation [points]
    max(
        CASE
            WHEN value < 1.2 THEN 0
            WHEN value < 2 THEN 1
            WHEN value < 6 THEN 2
            WHEN value < 12 THEN 3
            ELSE 4
        END
    ) FILTER (WHERE input = 'bilirubin_total') AS sofa_liver,  -- SOFA: liver [points]
    max(
        CASE
            WHEN input IN ('norepinephrine', 'epinephrine') AND value > 0.1 THEN 4
            WHEN input IN ('norepinephrine', 'epinephrine') THEN 3
            WHEN input = 'dopamine' AND value > 15 THEN 4
            WHEN input = 'dopamine' AND value > 5 THEN 3
            WHEN input IN ('dopamine', 'dobutamine') THEN 2
            WHEN input = 'mbp' AND value < 70 THEN 1
            WHEN input = 'mbp' THEN 0
        END
    ) AS sofa_cardiovascular,  -- SOFA: circulation [points]
    max(
        CASE
            WHEN value < 6 THEN 4
            WHEN value < 10 THEN 3
            WHEN value < 13 THEN 2
            WHEN value < 15 THEN 1
            ELSE 0
        END
    ) FILTER (WHERE input = 'gcs') AS sofa_cns,  -- SOFA: brain [points]
    max(
        CASE
            WHEN input = 'urine_per_day' AND value < 200 THEN 4
            WHEN input = 'urine_per_day' AND value < 500 THEN 3
            WHEN input = 'urine_per_day' THEN 0
            WHEN value < 1.2 THEN 0
            WHEN value < 2 THEN 1
            WHEN value < 3.5 THEN 2
            WHEN value < 5 THEN 3
            ELSE 4
        END
    ) FILTER (WHERE input IN ('creatinine', 'urine_per_day'))
        AS sofa_renal  -- SOFA: kidneys [points]
FROM score_inputs
GROUP BY stay_id, window_name
