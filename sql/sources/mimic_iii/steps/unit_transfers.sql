-- The moves between beds. A ward, and the recovery room, have no name here.
SELECT
    hadm_id,
    intime,
    coalesce('(' || replace(curr_careunit, 'CSRU', 'CVICU') || ')', 'Ward') AS careunit
FROM transfers
WHERE eventtype <> 'discharge'
