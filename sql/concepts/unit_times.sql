-- Each unit stay's times, made to agree by one rule: a patient is in hospital from the earliest
-- record of it, and the earliest recorded end stands. Death ends the admission, and the admission
-- ends the unit stay. A death is unknown if the patient was surely admitted again after it.
WITH ends AS (
    SELECT
        unit_stays.*,
        coalesce(death_minute, hospital_minutes - pre_icu_minutes) AS discharge_minute,
        greatest(pre_icu_minutes, 0) AS minutes_before,
        coalesce(hospital_death AND admitted_again AND NOT $recorded_times, FALSE) AS doubtful
    FROM unit_stays
)

SELECT
    stay_id,
    admission_id,
    stay_order,
    intensive,
    pre_icu_minutes AS start_in_admission,
    CASE
        WHEN $recorded_times OR pre_icu_minutes IS NULL THEN pre_icu_minutes ELSE minutes_before
    END AS pre_icu_minutes,
    CASE
        WHEN $recorded_times OR unit_minutes IS NULL THEN unit_minutes
        ELSE greatest(least(unit_minutes, discharge_minute), 0)
    END AS unit_minutes,
    CASE
        WHEN $recorded_times OR discharge_minute IS NULL THEN hospital_minutes
        ELSE minutes_before + greatest(discharge_minute, 0)
    END AS hospital_minutes,
    CASE WHEN NOT doubtful THEN death_minute END AS death_minute,
    CASE WHEN NOT doubtful THEN hospital_death END AS hospital_death
FROM ends
