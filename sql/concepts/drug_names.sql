-- The drugs that each spelling or code of an order stands for.
SELECT DISTINCT spellings.name, spellings.hicl, drugs.drug, drugs.added_in
FROM (SELECT DISTINCT coalesce(name, '') AS name, coalesce(hicl, 0) AS hicl FROM orders) AS spellings
INNER JOIN drugs ON names_drug(spellings.name, drugs.pattern) OR spellings.hicl = drugs.hicl
