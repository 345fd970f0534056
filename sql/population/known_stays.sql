-- The stays as they stood $minute minutes after time zero, with one possible future for those that
-- had not ended: they last $more_minutes longer, and end in death if $dies. A cohort is run on this,
-- and on the other relations cut at the same time, to tell who could still qualify.
WITH timed AS (
    SELECT stays.*, time_zeros.index_minute + $minute AS now_minute
    FROM stays
    INNER JOIN time_zeros USING (stay_id)
),

judged AS (
    SELECT
        timed.*,
        now_minute + $more_minutes AS end_minute,
        coalesce(icu_minutes > now_minute, TRUE) AS in_icu,
        coalesce(hospital_minutes - pre_icu_minutes > now_minute, TRUE) AS in_hospital
    FROM timed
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
    CASE WHEN in_hospital THEN pre_icu_minutes + end_minute ELSE hospital_minutes END
        AS hospital_minutes,
    CASE WHEN in_icu THEN end_minute ELSE icu_minutes END AS icu_minutes,
    CASE WHEN NOT in_hospital THEN death_minute WHEN $dies THEN end_minute END AS death_minute,
    CASE WHEN in_hospital THEN $dies ELSE hospital_death END AS hospital_death
FROM judged
