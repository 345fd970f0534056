-- When each kind of drug was first due in this admission. A row is an order, not a dose given; one
-- that was stopped before it was due never began.
WITH orders AS (
    SELECT
        clocks.stay_id,
        prescriptions.drug AS name,
        min(minutes_between(clocks.intime, prescriptions.starttime)) AS minute
    FROM prescriptions
    INNER JOIN clocks ON prescriptions.hadm_id = clocks.hadm_id
    WHERE coalesce(prescriptions.stoptime >= prescriptions.starttime, TRUE)
    GROUP BY clocks.stay_id, prescriptions.drug
),

names AS (
    SELECT DISTINCT spellings.name, drugs.drug
    FROM (SELECT DISTINCT name FROM orders) AS spellings
    INNER JOIN drugs ON lower(spellings.name) LIKE lower(drugs.pattern)
)

SELECT orders.stay_id, names.drug, min(coalesce(orders.minute, 1e9)) AS known_minute
FROM orders
INNER JOIN names ON orders.name = names.name
GROUP BY orders.stay_id, names.drug
