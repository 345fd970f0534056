-- When each kind of drug was first both ordered and due in this admission.
SELECT orders.stay_id, drug_names.drug, min(orders.minute) AS known_minute
FROM orders
INNER JOIN drug_names
    ON coalesce(orders.name, '') = drug_names.name AND coalesce(orders.hicl, 0) = drug_names.hicl
GROUP BY orders.stay_id, drug_names.drug
