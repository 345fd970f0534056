-- Each entry to the cardiac surgical unit. Its bed is given while the patient is still in theatre.
SELECT stay_id, 0 AS minute
FROM icustays
WHERE first_careunit LIKE '%(CVICU)'
UNION ALL
SELECT stay_id, minute
FROM moves
WHERE minute > 0 AND unit LIKE '%(CVICU)' AND coalesce(from_unit NOT LIKE '%(CVICU)', TRUE)
