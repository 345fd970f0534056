-- `event_by`, but unknown with or without an event where the source would not have followed a survivor
-- to the horizon. Otherwise only the events would be known, and their share would be far too high.
SELECT CASE WHEN $2 >= $3 THEN event_by($1, $2, $3) END
