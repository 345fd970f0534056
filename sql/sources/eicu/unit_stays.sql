-- eICU's unit stays. A person's hospital stays have no dates, so they are ordered by year, then age,
-- then identifier; the outcome never takes part. An age over 89 is 91, as in MIMIC-IV.
-- Nobody is followed beyond hospital discharge.
WITH typed AS (
    SELECT
        patientunitstayid,
        patienthealthsystemstayid,
        uniquepid,
        hospitalid,
        hospitaldischargeyear,
        unitvisitnumber,
        gender,
        ethnicity,
        unittype,
        unitstaytype,
        hospitaladmitoffset,
        hospitaldischargeoffset,
        hospitaldischargestatus,
        unitdischargeoffset,
        CASE WHEN age LIKE '>%' THEN 91 ELSE number(age) END AS years,
        min(
            least(
                CASE WHEN unitdischargestatus = 'Expired' THEN unitdischargeoffset END,
                CASE WHEN hospitaldischargestatus = 'Expired' THEN hospitaldischargeoffset END
            ) - hospitaladmitoffset
        ) OVER (PARTITION BY patienthealthsystemstayid) + hospitaladmitoffset AS death_offset
    FROM patient
),

placed AS (
    SELECT typed.*, min(years) OVER (PARTITION BY patienthealthsystemstayid) AS admission_age
    FROM typed
)

SELECT
    CAST(patientunitstayid AS BIGINT) AS stay_id,
    CAST(patienthealthsystemstayid AS BIGINT) AS admission_id,
    uniquepid AS patient_id,
    CAST(hospitalid AS TEXT) AS site,
    CAST(hospitaldischargeyear AS TEXT) AS period,
    CAST(years AS INTEGER) AS age,
    CASE gender WHEN 'Female' THEN 1 WHEN 'Male' THEN 0 END AS female,
    CASE ethnicity
        WHEN 'Caucasian' THEN 'white'
        WHEN 'African American' THEN 'black'
        WHEN 'Hispanic' THEN 'hispanic'
        WHEN 'Asian' THEN 'asian'
        ELSE 'other or unknown'
    END AS race,
    CASE
        WHEN unittype IN ('CTICU', 'CCU-CTICU', 'CSICU', 'Cardiac ICU') THEN 'cardiac'
        WHEN unittype = 'Neuro ICU' THEN 'neurological'
        WHEN unittype = 'MICU' THEN 'medical'
        WHEN unittype = 'SICU' THEN 'surgical'
        ELSE 'mixed'
    END AS unit_type,
    coalesce(unitstaytype, '') <> 'stepdown/other' AS intensive,
    row_number() OVER (
        PARTITION BY uniquepid
        ORDER BY
            hospitaldischargeyear, admission_age, patienthealthsystemstayid,
            unitvisitnumber, hospitaladmitoffset DESC, patientunitstayid
    ) AS stay_order,
    (min(patienthealthsystemstayid) OVER same_time <> max(patienthealthsystemstayid) OVER same_time)
        AS order_tied,
    CAST(-hospitaladmitoffset AS DOUBLE) AS pre_icu_minutes,
    CAST(unitdischargeoffset AS DOUBLE) AS unit_minutes,
    CAST(hospitaldischargeoffset - hospitaladmitoffset AS DOUBLE) AS hospital_minutes,
    CAST(death_offset AS DOUBLE) AS death_minute,
    CASE
        WHEN death_offset IS NOT NULL OR hospitaldischargestatus = 'Expired' THEN TRUE
        WHEN hospitaldischargestatus = 'Alive' THEN FALSE
    END AS hospital_death,
    max(hospitaldischargeyear) OVER person > hospitaldischargeyear
    OR max(admission_age) OVER person > admission_age AS admitted_again,
    CAST(NULL AS DOUBLE) AS registered_death_minute,
    CAST(NULL AS DOUBLE) AS followed_minute
FROM placed
WINDOW
    person AS (PARTITION BY uniquepid),
    same_time AS (PARTITION BY uniquepid, hospitaldischargeyear, admission_age)
