-- Every unit stay, with its time in intensive care. That time is unknown while any part lacks an end.
WITH ends AS (
    SELECT
        stay_id,
        CASE WHEN count(end_minute) = count(*) THEN greatest(max(end_minute), 0) END AS end_minute
    FROM stay_parts
    GROUP BY stay_id
)

SELECT
    stay_id,
    admission_id,
    patient_id,
    site,
    period,
    age,
    female,
    race,
    unit_type,
    intensive,
    stay_order,
    order_tied,
    pre_icu_minutes,
    hospital_minutes,
    CASE WHEN intensive THEN ends.end_minute ELSE 0 END AS icu_minutes,
    death_minute,
    hospital_death
FROM unit_stays
INNER JOIN ends USING (stay_id)
