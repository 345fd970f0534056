-- The moves between units up to each stay's end. MIMIC-IV makes one stay of ICU beds that follow on.
SELECT
    icustays.stay_id,
    transfers.careunit AS unit,
    lag(transfers.careunit) OVER (
        PARTITION BY icustays.stay_id ORDER BY transfers.intime, transfers.careunit
    ) AS from_unit,
    minutes_between(icustays.intime, transfers.intime) AS minute
FROM transfers
INNER JOIN icustays ON transfers.hadm_id = icustays.hadm_id
WHERE transfers.careunit IS NOT NULL AND coalesce(transfers.intime < icustays.outtime, TRUE)
