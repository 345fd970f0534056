-- Whether the text $1 begins like "<0.01" or "LESS THAN 10".
SELECT coalesce(left($1, 1) = '<' OR upper(left($1, 9)) = 'LESS THAN', FALSE)
