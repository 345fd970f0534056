-- Each order of a listed drug. A drug that is declared `systemic` leaves out local orders.
SELECT DISTINCT orders.stay_id, drug_names.drug, orders.minute
FROM orders
INNER JOIN drug_names
    ON coalesce(orders.name, '') = drug_names.name AND coalesce(orders.hicl, 0) = drug_names.hicl
INNER JOIN (SELECT * FROM vocabulary WHERE kind = 'drug') AS terms ON drug_names.drug = terms.name
WHERE CASE WHEN terms.systemic THEN NOT is_local(orders.name, orders.route) ELSE TRUE END
