-- MetaVision's bedside procedures. CareVue has no such table, so its return from theatre and what
-- dialysis removed are given under MetaVision's ids for those.
SELECT
    records.stay_id,
    done.itemid,
    minutes_between(records.intime, done.starttime) AS start_minute,
    minutes_between(records.intime, done.endtime) AS end_minute
FROM procedureevents_mv AS done
INNER JOIN records ON done.icustay_id = records.linked_id
WHERE
    coalesce(done.statusdescription, '') <> 'Rewritten'
    AND minutes_between(records.intime, done.starttime) >= records.from_minute
UNION ALL
SELECT stay_id, 225469, minute AS start_minute, minute AS end_minute
FROM chart_rows
WHERE itemid = 640 AND value = 'OR Received'
UNION ALL
SELECT stay_id, 225441, minute AS start_minute, minute AS end_minute
FROM output_rows
WHERE ml > 0 AND itemid IN (SELECT itemid FROM item_roles WHERE role = 'dialysis')
