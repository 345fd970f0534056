-- The condition $1 as 1 or 0, and NULL where it is unknown.
SELECT CASE WHEN $1 THEN 1 WHEN NOT $1 THEN 0 END
