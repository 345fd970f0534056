-- When each kind of drug was first both ordered and due in this admission.
SELECT stay_id, drug, min(minute) AS known_minute
FROM listed_orders
GROUP BY stay_id, drug
