-- Every unit stay, with its time in intensive care. That time is unknown while any part lacks an end.
WITH ends AS (
    SELECT
        stay_id,
        CASE WHEN count(end_minute) = count(*) THEN greatest(max(end_minute), 0) END AS end_minute
    FROM contiguous_stays
    GROUP BY stay_id
)

SELECT
    stay_id,
    unit_stays.admission_id,
    unit_stays.patient_id,
    unit_stays.site,
    unit_stays.period,
    unit_stays.age,
    unit_stays.female,
    unit_stays.race,
    unit_stays.unit_type,
    unit_stays.intensive,
    unit_stays.stay_order,
    unit_stays.order_tied,
    unit_times.pre_icu_minutes,
    unit_times.hospital_minutes,
    CASE WHEN unit_stays.intensive THEN ends.end_minute ELSE 0 END AS icu_minutes,
    unit_times.death_minute,
    unit_times.hospital_death
FROM unit_stays
INNER JOIN unit_times USING (stay_id)
INNER JOIN ends USING (stay_id)
