-- A stay without an end has no length, and a blank discharge status is unknown, not survival.
WITH ended AS (
    SELECT
        stay_id,
        icu_minutes,
        hospital_death,
        icu_minutes > 1440 * $prolonged_days AS prolonged,
        intensive AND coalesce(death_minute <= icu_minutes, FALSE) AS icu_death
    FROM stays
)

SELECT
    stay_id,
    icu_minutes / 1440 AS icu_los_days,  -- ICU length of stay [days]
    flag(prolonged) AS prolonged_stay,  -- ICU stay over $prolonged_days days
    flag(prolonged OR icu_death)
        AS prolonged_stay_or_death,  -- ICU stay over $prolonged_days days or death in the ICU
    flag(hospital_death) AS hospital_death  -- Death in hospital
FROM ended
