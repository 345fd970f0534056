-- Whether a row that is replaced at the minute $1, if ever, still stands at $2.
SELECT coalesce($1 > $2, TRUE)
