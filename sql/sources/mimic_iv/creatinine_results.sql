-- Every creatinine of each stay's patient, on that stay's clock.
SELECT
    icustays.stay_id,
    minutes_between(icustays.intime, labevents.charttime) AS minute,
    minutes_between(icustays.intime, greatest(labevents.charttime, labevents.storetime))
        AS known_minute,
    labevents.valuenum AS value
FROM labevents
INNER JOIN icustays ON labevents.subject_id = icustays.subject_id
WHERE labevents.itemid IN (
    SELECT itemid FROM measure_items WHERE place = 'mimic_iv_lab' AND measure = 'creatinine' AND counted
)
