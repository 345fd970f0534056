-- Whether an event at the minute $1 came by the horizon $3. It is unknown if there was no event and
-- follow-up ended, at the minute $2, before the horizon.
SELECT CASE WHEN $1 <= $3 THEN 1 WHEN $1 > $3 OR $2 >= $3 THEN 0 END
