-- There is a date of birth in place of MIMIC-IV's anchor year, and `unit_stays` reads that.
SELECT
    subject_id,
    gender,
    dob,
    dod,
    CAST(NULL AS INTEGER) AS anchor_age,
    CAST(NULL AS INTEGER) AS anchor_year,
    CAST(NULL AS TEXT) AS anchor_year_group
FROM patients
