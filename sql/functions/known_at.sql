-- When a result taken at the minute $1 and reported at $2 counts as known.
SELECT CASE WHEN $whole_admission THEN $1 ELSE $2 END
