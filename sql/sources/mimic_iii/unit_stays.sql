-- MIMIC-III's ICU stays, newborns' among them. The birth of anyone who was ever over 89 is moved back
-- 300 years; they are 91 here, as in MIMIC-IV. The charting system is the only sign of the period.
-- Deaths are complete for 4 years after discharge in CareVue, and for 90 days in MetaVision. A later
-- one is censored, and a later admission does not lengthen the follow-up, as only survivors have one.
-- parameter: carevue_only = false; On MIMIC-III, keep only the stays that MIMIC-IV cannot hold
WITH dated AS (
    SELECT
        icu_stays.stay_id,
        icu_stays.in_carevue,
        year(admitted.admittime) - year(born.dob) - flag(
            100 * month(admitted.admittime) + day(admitted.admittime)
            < 100 * month(born.dob) + day(born.dob)
        ) AS age,
        greatest(minutes_between(icu_stays.intime, admitted.dischtime), 0)
        + 1440 * CASE WHEN icu_stays.in_carevue THEN 4 * 365 + 1 ELSE 90 END AS followed_minute
    FROM icu_stays
    LEFT JOIN hospital_admissions AS admitted ON icu_stays.hadm_id = admitted.hadm_id
    LEFT JOIN unanchored_patients AS born ON icu_stays.subject_id = born.subject_id
)

SELECT
    stay_id,
    admission_id,
    patient_id,
    'mimic-iii' AS site,
    CASE WHEN in_carevue THEN '2001-2008' ELSE '2008-2012' END AS period,
    CAST(CASE WHEN dated.age > 89 THEN 91 WHEN dated.age < 0 THEN 0 ELSE dated.age END AS INTEGER)
        AS age,
    female, race, unit_type, intensive, stay_order, order_tied,
    pre_icu_minutes, unit_minutes, hospital_minutes, death_minute, hospital_death, admitted_again,
    CASE WHEN registered_death_minute <= dated.followed_minute THEN registered_death_minute END
        AS registered_death_minute,
    dated.followed_minute
FROM usual_stays
INNER JOIN dated USING (stay_id)
