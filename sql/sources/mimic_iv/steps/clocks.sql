-- The stays whose charts are read, with the time at which each one's clock starts.
SELECT
    followed.stay_id,
    icustays.subject_id,
    icustays.hadm_id,
    icustays.intime,
    followed.first_minute,
    followed.last_minute,
    followed.history_minute
FROM followed
INNER JOIN icustays ON followed.stay_id = icustays.stay_id
