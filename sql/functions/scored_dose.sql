-- The dose $1 as a score takes it. One known only to be above the line $2 is put just above it.
SELECT coalesce($1, $2 + 0.001, 0)
