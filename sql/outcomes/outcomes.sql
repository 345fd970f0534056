-- Length of stay and death, counted from time zero. A stay without an end has no length, and a blank
-- discharge status is unknown, not survival.
-- parameter: prolonged_days = 3; An ICU stay longer than this is prolonged
WITH ended AS (
    SELECT
        follow_up.*,
        stays.hospital_death,
        stays.death_minute,
        CASE
            WHEN stays.icu_minutes IS NOT NULL
                THEN greatest(stays.icu_minutes - follow_up.index_minute, 0) / 1440
        END AS icu_days,
        stays.intensive AND coalesce(stays.death_minute <= stays.icu_minutes, FALSE) AS icu_death,
        -- Nobody who leaves hospital alive can die in it afterwards.
        CASE WHEN NOT stays.hospital_death THEN 1e9 ELSE follow_up.discharge_minute - 1 END
            AS survived_minute
    FROM stays
    INNER JOIN follow_up ON stays.stay_id = follow_up.stay_id
)

SELECT
    stay_id,
    icu_days AS icu_los_days,  -- ICU length of stay [days]
    flag(icu_days > $prolonged_days) AS prolonged_stay,  -- ICU stay over $prolonged_days days
    flag(icu_days > $prolonged_days OR icu_death)
        AS prolonged_stay_or_death,  -- ICU stay over $prolonged_days days or death in the ICU
    flag(hospital_death) AS hospital_death,  -- Death in hospital
    event_by(death_minute, survived_minute, index_minute + 28 * 1440)
        AS hospital_death_28d,  -- Death in hospital within 28 days
    followed_event_by(any_death_minute, followed_minute, index_minute + 28 * 1440)
        AS death_28d,  -- Death within 28 days
    followed_event_by(any_death_minute, followed_minute, index_minute + 90 * 1440)
        AS death_90d,  -- Death within 90 days
    followed_event_by(any_death_minute, followed_minute, index_minute + 365 * 1440)
        AS death_365d  -- Death within 365 days
FROM ended
