-- The one scan of chartevents, without the rows that were marked as errors. CareVue also has rows that
-- only close a line of the flowsheet, or point to a remark. Its tube is put in MetaVision's words, and
-- `any` in the list of support stands for any value.
WITH reaches AS (
    SELECT itemid, CASE WHEN for_kidneys THEN 'kidneys' ELSE 'window' END AS reach
    FROM measure_items
    WHERE place = 'mimic_iii_chart'
    UNION ALL
    SELECT itemid, 'history'
    FROM mimic_iii_support
    WHERE itemid NOT IN (SELECT itemid FROM mimic_iii_items WHERE role = 'gcs')
    UNION ALL
    SELECT itemid, 'history' FROM mimic_iii_items WHERE role = 'weight'
    UNION ALL
    SELECT itemid, 'history' FROM mimic_iii_events
    UNION ALL
    SELECT itemid, 'kidneys' FROM mimic_iii_events
),

charted AS (
    SELECT
        records.*,
        chartevents.itemid,
        chartevents.valuenum,
        CASE
            WHEN chartevents.itemid IN (SELECT itemid FROM mimic_iii_support WHERE value = 'any')
                THEN 'any'
            ELSE replace(chartevents.value, '1.0 ET/Trach', 'No Response-ETT')
        END AS value,
        minutes_between(records.intime, chartevents.charttime) AS minute
    FROM chartevents
    INNER JOIN records ON chartevents.icustay_id = records.linked_id
    WHERE
        chartevents.itemid IN (
            SELECT itemid FROM measure_items WHERE place = 'mimic_iii_chart'
            UNION
            SELECT itemid FROM mimic_iii_items WHERE role IN ('gcs', 'output', 'weight')
            UNION
            SELECT itemid FROM mimic_iii_support
            UNION
            SELECT itemid FROM mimic_iii_events
        )
        AND coalesce(chartevents.error, 0) = 0
        AND coalesce(chartevents.stopped, '') <> 'D/C''d'
        AND (chartevents.valuenum IS NOT NULL OR chartevents.value <> 'Other/Remarks')
        -- A dialysate flow of 0 shows no dialysis.
        AND (chartevents.itemid <> 146 OR chartevents.valuenum > 0)
)

SELECT stay_id, itemid, minute, value, valuenum, minute >= first_minute AS in_reach
FROM charted
WHERE
    minute >= from_minute
    AND (
        minute <= last_minute
        OR (minute <= to_minute AND itemid IN (SELECT itemid FROM reaches WHERE reach = 'history'))
        OR (minute <= kidney_minute AND itemid IN (SELECT itemid FROM reaches WHERE reach = 'kidneys'))
    )
