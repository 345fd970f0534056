-- Takes the place of `chart_periods` for what a cohort reads: every stay, to its admission's end.
SELECT
    stay_id,
    -60 * $lookback_hours AS first_minute,
    0 AS shortest_minute,
    greatest(icu_minutes, hospital_minutes - pre_icu_minutes) AS last_minute,
    1e9 AS history_minute,
    greatest(icu_minutes, hospital_minutes - pre_icu_minutes) AS kidney_minute
FROM stays
