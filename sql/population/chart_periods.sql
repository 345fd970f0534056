-- The stays whose charts are read, and how far. Sources use it to leave most rows behind.
-- Creatinine, weight, urine and dialysis are read to `kidney_minute`, so that new kidney injury costs
-- no second pass.
SELECT
    stay_id,
    -60 * $lookback_hours AS first_minute,
    min(end_minute) AS shortest_minute,
    max(end_minute) AS last_minute,
    max(greatest(history_minute, ventilation_minute)) AS history_minute,
    max(greatest(end_minute, index_minute + 7 * 1440)) AS kidney_minute
FROM stay_windows
GROUP BY stay_id
