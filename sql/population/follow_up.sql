-- How far each stay is followed. A source that stops at hospital discharge knows no one's survival
-- beyond it, so its deaths in hospital are not taken for deaths from any cause.
SELECT
    stay_id,
    time_zeros.index_minute,
    stays.hospital_minutes - stays.pre_icu_minutes AS discharge_minute,
    CASE
        WHEN unit_stays.followed_minute IS NOT NULL
            THEN coalesce(stays.death_minute, unit_stays.registered_death_minute)
    END AS any_death_minute,
    unit_stays.followed_minute
FROM stays
INNER JOIN unit_stays USING (stay_id)
INNER JOIN time_zeros USING (stay_id)
