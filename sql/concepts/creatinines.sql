-- Plausible creatinines of each stay's admission, for a cohort that should not read whole charts.
-- reads only the measures: creatinine
SELECT results.stay_id, results.minute, results.known_minute, results.value
FROM lab_results AS results
INNER JOIN stays ON results.stay_id = stays.stay_id
INNER JOIN measures ON results.measure = measures.measure
WHERE
    results.measure = 'creatinine'
    AND results.value BETWEEN measures.low AND measures.high
    AND results.minute >= baseline_start(stays.pre_icu_minutes)
