-- APS III's points for oxygenation and for acid-base balance, each from the gas that scores most. With a
-- tube and an FiO2 of 50% or more, oxygenation goes by the alveolar-arterial gradient.
WITH samples AS (
    SELECT
        stay_id,
        window_name,
        minute,
        min(value) FILTER (WHERE measure = 'pao2') AS pao2,
        min(value) FILTER (WHERE measure = 'paco2') AS paco2,
        min(value) FILTER (WHERE measure = 'ph') AS ph
    FROM window_measurements
    WHERE measure IN ('pao2', 'paco2', 'ph') AND minute >= -60 * $apsiii_lookback_hours
    GROUP BY stay_id, window_name, minute
),

gases AS (
    SELECT samples.*, rounded(7.13 * oxygen.fio2 - samples.paco2 - samples.pao2, 6) AS gradient
    FROM samples
    LEFT JOIN (SELECT * FROM window_gases WHERE intubated AND fio2 >= 50) AS oxygen
        USING (stay_id, window_name, minute)
)

SELECT
    stay_id,
    window_name,
    max(CASE
        WHEN gradient < 100 THEN 0 WHEN gradient < 250 THEN 7 WHEN gradient < 350 THEN 9
        WHEN gradient < 500 THEN 11 WHEN gradient >= 500 THEN 14
        WHEN pao2 < 50 THEN 15 WHEN pao2 < 70 THEN 5 WHEN pao2 < 80 THEN 2 WHEN pao2 >= 80 THEN 0
    END) AS apsiii_pao2_aado2_score,  -- APS III: oxygenation [points]
    max(CASE
        WHEN ph IS NULL OR paco2 IS NULL THEN NULL
        WHEN ph < 7.2 THEN CASE WHEN paco2 < 50 THEN 12 ELSE 4 END
        WHEN ph < 7.3
            THEN CASE WHEN paco2 < 30 THEN 9 WHEN paco2 < 40 THEN 6 WHEN paco2 < 50 THEN 3 ELSE 2 END
        WHEN ph < 7.35 THEN CASE WHEN paco2 < 30 THEN 9 WHEN paco2 < 45 THEN 0 ELSE 1 END
        WHEN ph < 7.45 THEN CASE WHEN paco2 < 30 THEN 5 WHEN paco2 < 45 THEN 0 ELSE 1 END
        WHEN ph < 7.5
            THEN CASE WHEN paco2 < 30 THEN 5 WHEN paco2 < 35 THEN 0 WHEN paco2 < 45 THEN 2 ELSE 12 END
        WHEN ph < 7.6 THEN CASE WHEN paco2 < 40 THEN 3 ELSE 12 END
        ELSE CASE WHEN paco2 < 25 THEN 0 WHEN paco2 < 40 THEN 3 ELSE 12 END
    END) AS apsiii_acidbase_score  -- APS III: acid-base balance [points]
FROM gases
GROUP BY stay_id, window_name
