-- The one scan of chartevents. Bedside charting goes by when it happened, as staff knew it then.
WITH timed AS (
    SELECT
        records.stay_id,
        records.first_minute,
        records.last_minute,
        records.from_minute,
        records.to_minute,
        records.kidney_minute,
        chartevents.itemid,
        chartevents.value,
        chartevents.valuenum,
        minutes_between(records.intime, chartevents.charttime) AS minute
    FROM chartevents
    INNER JOIN records ON chartevents.stay_id = records.linked_id
    WHERE chartevents.itemid IN (
        SELECT itemid FROM measure_items WHERE place = 'mimic_iv_chart'
        UNION
        SELECT itemid FROM mimic_iv_items WHERE role IN ('gcs', 'output')
        UNION
        SELECT itemid FROM mimic_iv_support
        UNION
        SELECT itemid FROM mimic_iv_events
    )
)

SELECT
    stay_id,
    itemid,
    minute,
    value,
    valuenum,
    minute >= first_minute AS in_reach
FROM timed
WHERE
    minute BETWEEN from_minute AND CASE
        WHEN itemid IN (SELECT itemid FROM mimic_iv_events) THEN greatest(to_minute, kidney_minute)
        WHEN itemid IN (SELECT itemid FROM mimic_iv_support) THEN to_minute
        WHEN itemid IN (SELECT itemid FROM measure_items WHERE for_kidneys) THEN kidney_minute
        ELSE last_minute
    END
