-- $1 to $2 decimals, with halves rounded up on both engines whatever the noise in the last bits.
SELECT floor($1 * power(10, $2) + 0.500001) / power(10, $2)
