-- The value $1, but unknown in place of 0 if a group of window_unlisted holds the infusion $2.
SELECT nullif($1, CASE WHEN bool_or(unlisted = $2) THEN 0 END)
