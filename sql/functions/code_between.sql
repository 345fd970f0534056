-- Whether the code $1 lies in the range from the prefix $2 to the prefix $3.
SELECT left($1, length($2)) >= $2 AND left($1, length($3)) <= $3
