-- A diagnosis of infection, standing in for suspected infection where there are too few cultures. One
-- with no time is put at ICU admission, though it was not known then.
-- replaces: suspected_infections
-- only with: infection_from_diagnoses
-- parameter: infection_from_diagnoses = false; Sepsis rests on a diagnosis of infection, and not on
--   cultures and antibiotics. It is true on eICU, which has almost no cultures
-- note with infection_from_diagnoses: Sepsis is a diagnosis of infection with a SOFA of 2 or more. This
--   stands in for Sepsis-3, whose cultures and antibiotics were not used, and it finds fewer patients.
WITH timed AS (
    SELECT
        stay_id,
        known_minute,
        CASE
            WHEN known_minute >= 1e9 OR (origin = 'this_stay' AND known_minute < 0) THEN 0
            ELSE known_minute
        END AS minute
    FROM conditions
    WHERE condition = 'infection_diagnosis' AND origin <> 'earlier_admission'
)

SELECT stay_id, timed.minute, min(timed.known_minute) AS known_minute
FROM timed
INNER JOIN unit_ends USING (stay_id)
WHERE timed.minute BETWEEN -24 * 60 AND unit_ends.end_minute
GROUP BY stay_id, timed.minute
