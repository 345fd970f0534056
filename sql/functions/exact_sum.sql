-- A sum of $1 that does not depend on the order of the rows, so every run gives the same digits.
SELECT CAST(sum(CAST($1 AS DECIMAL(18, 9))) AS DOUBLE)
