-- The population's rows for the stays in hand, which are a batch of a large cohort.
SELECT
    stay_id,
    window_name,
    in_cohort,
    not_at_risk,
    still_in_unit,
    index_minute,
    start_minute,
    end_minute,
    history_minute,
    ventilation_minute,
    observed_minutes
FROM population
INNER JOIN members USING (stay_id)
