-- Elapsed minutes from $1 to $2. Date differences count boundaries crossed, which is not the same.
SELECT (epoch($2) - epoch($1)) / 60
