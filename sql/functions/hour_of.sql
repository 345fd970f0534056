-- The hour, counted from the minute $2, that holds the minute $1. Hour 0 is all that came before.
SELECT CAST(greatest(ceil(($1 - $2) / 60), 0) AS BIGINT)
