-- The stays as they stood $minute minutes after admission. A cohort is run on this, and on the other
-- relations cut at the same time, to tell who was already known to qualify.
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
    least(hospital_minutes, pre_icu_minutes + $minute) AS hospital_minutes,
    least(icu_minutes, $minute) AS icu_minutes,
    CASE WHEN death_minute <= $minute THEN death_minute END AS death_minute,
    CASE WHEN death_minute <= $minute THEN hospital_death END AS hospital_death
FROM stays
