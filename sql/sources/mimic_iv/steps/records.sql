-- The ICU records that make up each stay's chart: its own, and those that follow on without a gap. As on
-- eICU, it also takes in the admission's earlier stays and, where it is followed to discharge, the later
-- ones. A later record counts from its own beginning.
WITH pairs AS (
    SELECT stay_id, linked_id FROM contiguous_stays
    UNION
    SELECT clocks.stay_id, icustays.stay_id AS linked_id
    FROM clocks
    INNER JOIN icustays ON clocks.hadm_id = icustays.hadm_id
    WHERE (icustays.intime < clocks.intime OR clocks.history_minute >= 1e9) AND NOT $own_stay_charts_only
)

SELECT
    clocks.stay_id,
    pairs.linked_id,
    clocks.intime,
    clocks.first_minute,
    clocks.last_minute,
    clocks.kidney_minute,
    CASE
        WHEN other.intime > clocks.intime THEN minutes_between(clocks.intime, other.intime) ELSE -1e9
    END AS from_minute,
    greatest(clocks.last_minute, clocks.history_minute) AS to_minute
FROM clocks
INNER JOIN pairs ON clocks.stay_id = pairs.stay_id
INNER JOIN icustays AS other ON pairs.linked_id = other.stay_id
