-- The drugs that each spelling or code of an order stands for. The bundled drugs list their codes. For
-- a user's, an order with no name goes by the name that is most often written beside its code.
WITH spellings AS (
    SELECT DISTINCT coalesce(name, '') AS name, coalesce(hicl, 0) AS hicl FROM orders
),

usual_names AS (
    SELECT name, hicl
    FROM order_codes
    QUALIFY row_number() OVER (PARTITION BY hicl ORDER BY orders DESC, name) = 1
)

SELECT spellings.name, spellings.hicl, drugs.drug, drugs.added_in
FROM spellings
INNER JOIN drugs ON names_drug(spellings.name, drugs.pattern) OR spellings.hicl = drugs.hicl
UNION
SELECT '', usual_names.hicl, drugs.drug, drugs.added_in
FROM drugs
INNER JOIN usual_names ON names_drug(usual_names.name, drugs.pattern)
WHERE drugs.added_in <> ''
