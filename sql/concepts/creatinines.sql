-- Plausible creatinines of every stay's admission, for a cohort that should not read whole charts.
SELECT
    results.stay_id,
    results.minute,
    results.known_minute,
    results.value
FROM creatinine_results AS results
INNER JOIN stays ON results.stay_id = stays.stay_id
INNER JOIN measures ON measures.measure = 'creatinine'
WHERE
    results.value BETWEEN measures.low AND measures.high
    AND results.minute >= baseline_start(stays.pre_icu_minutes)
    AND results.minute <= greatest(stays.hospital_minutes - stays.pre_icu_minutes, stays.icu_minutes)
