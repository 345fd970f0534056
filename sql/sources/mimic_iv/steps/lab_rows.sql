-- Laboratory rows, linked by patient and time because many have no admission id. `value` is often a
-- mask, so the number comes from `valuenum`, or is the assay's limit. 52033 is the specimen type.
SELECT
    clocks.stay_id,
    labevents.itemid,
    labevents.specimen_id,
    labevents.value = 'ART.' AS arterial,
    coalesce(
        labevents.valuenum, assay_limit(labevents.value), assay_limit(labevents.comments)
    ) AS result,
    below_limit(labevents.value) OR (labevents.valuenum IS NULL AND below_limit(labevents.comments))
        AS below,
    minutes_between(clocks.intime, labevents.charttime) AS minute,
    minutes_between(clocks.intime, greatest(labevents.charttime, labevents.storetime)) AS known_minute
FROM labevents
INNER JOIN clocks ON labevents.subject_id = clocks.subject_id
WHERE
    labevents.itemid IN (
        SELECT itemid FROM measure_items WHERE place = 'mimic_iv_lab'
        UNION
        SELECT 52033
    )
    AND minutes_between(clocks.intime, labevents.charttime) <= clocks.kidney_minute
    AND (
        minutes_between(clocks.intime, labevents.charttime)
        BETWEEN clocks.first_minute AND clocks.last_minute
        -- The baseline creatinine can be much older than the window.
        OR labevents.itemid IN (SELECT itemid FROM measure_items WHERE for_kidneys)
    )
