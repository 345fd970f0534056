-- When each stay's patient left the unit, or the last of those that follow on from it.
SELECT stay_id, greatest(max(end_minute), 0) AS end_minute
FROM contiguous_stays
GROUP BY stay_id
