SELECT
    subject_id, hadm_id, admittime, dischtime, deathtime, admission_type, hospital_expire_flag,
    ethnicity AS race
FROM admissions
