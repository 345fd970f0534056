-- A sum of $1 in whole billionths. It does not depend on the order of the rows, so every run and
-- both engines give the same digits.
SELECT CAST(sum(CAST(floor($1 * 1e9 + 0.5) AS BIGINT)) AS DOUBLE) / 1e9
