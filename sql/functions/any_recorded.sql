-- 1 if $1 holds for any row of a group; else 0 if $2 holds for any, meaning that we would have a
-- record of it; else unknown.
SELECT CASE WHEN bool_or($1) THEN 1 WHEN bool_or($2) THEN 0 END
