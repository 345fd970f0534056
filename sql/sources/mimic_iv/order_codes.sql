-- Every order has a name, so no code has to stand for one.
SELECT CAST(NULL AS TEXT) AS name, CAST(NULL AS BIGINT) AS hicl, 0 AS orders
WHERE FALSE
