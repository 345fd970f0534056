-- The ICU records that make up each stay. One that follows on counts from its own beginning.
SELECT
    clocks.stay_id,
    parts.part_id,
    clocks.intime,
    clocks.first_minute,
    clocks.last_minute,
    CASE WHEN parts.part_id = clocks.stay_id THEN -1e9 ELSE parts.start_minute END AS from_minute,
    greatest(clocks.last_minute, clocks.history_minute) AS to_minute
FROM clocks
INNER JOIN stay_parts AS parts ON clocks.stay_id = parts.stay_id
