-- Septic shock: sepsis, a vasopressor that ran at or after its onset, and a lactate over 2 mmol/L within
-- 24 h of the drug. Whether enough fluid was given is not tested. There is a row for each such lactate.
-- reads only the measures: lactate
SELECT
    sepsis.stay_id,
    min(greatest(sepsis.minute, lactates.minute, doses.start_minute)) AS minute,
    min(greatest(sepsis.known_minute, lactates.known_minute, doses.known_minute)) AS known_minute,
    lactates.replaced_minute
FROM sepsis_onsets AS sepsis
INNER JOIN readings AS lactates ON sepsis.stay_id = lactates.stay_id
INNER JOIN doses ON sepsis.stay_id = doses.stay_id
WHERE
    lactates.measure = 'lactate'
    AND lactates.value > 2
    AND doses.class = 'vasopressor'
    AND doses.continuous
    AND doses.end_minute >= sepsis.minute
    AND lactates.minute BETWEEN greatest(doses.start_minute, sepsis.minute) - 1440
    AND doses.end_minute + 1440
GROUP BY sepsis.stay_id, lactates.minute, lactates.replaced_minute
