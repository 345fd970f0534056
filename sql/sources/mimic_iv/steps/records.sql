-- The ICU records that make up each stay's chart: its own, and those that follow on without a gap. As on
-- eICU, it also takes in the admission's earlier stays and, where it is followed to discharge, the later
-- ones. A later record counts from its own beginning.
WITH parts AS (
    SELECT stay_id, part_id FROM stay_parts
    UNION
    SELECT clocks.stay_id, icustays.stay_id AS part_id
    FROM clocks
    INNER JOIN icustays ON clocks.hadm_id = icustays.hadm_id
    WHERE (icustays.intime < clocks.intime OR clocks.history_minute >= 1e9) AND NOT $as_published
)

SELECT
    clocks.stay_id,
    parts.part_id,
    clocks.intime,
    clocks.first_minute,
    clocks.last_minute,
    CASE
        WHEN part.intime > clocks.intime THEN minutes_between(clocks.intime, part.intime) ELSE -1e9
    END AS from_minute,
    greatest(clocks.last_minute, clocks.history_minute) AS to_minute
FROM clocks
INNER JOIN parts ON clocks.stay_id = parts.stay_id
INNER JOIN icustays AS part ON parts.part_id = part.stay_id
