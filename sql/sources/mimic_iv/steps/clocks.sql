-- The stays whose charts are read, with the time at which each one's clock starts.
SELECT
    chart_periods.stay_id,
    icustays.subject_id,
    icustays.hadm_id,
    icustays.intime,
    chart_periods.first_minute,
    chart_periods.last_minute,
    chart_periods.history_minute,
    chart_periods.kidney_minute
FROM chart_periods
INNER JOIN icustays ON chart_periods.stay_id = icustays.stay_id
