-- `drug_names`, with the codes of a user's drugs, at the cost of a pass over the orders. An order with
-- no name goes by the name that is most often written beside its code.
-- replaces: drug_names
-- once rows are added to: drugs
WITH usual_names AS (
    SELECT name, hicl
    FROM order_codes
    QUALIFY row_number() OVER (PARTITION BY hicl ORDER BY orders DESC, name) = 1
)

SELECT name, hicl, drug, added_in
FROM drug_names
UNION
SELECT '', usual_names.hicl, drugs.drug, drugs.added_in
FROM drugs
INNER JOIN usual_names ON names_drug(usual_names.name, drugs.pattern)
WHERE drugs.added_in <> ''
